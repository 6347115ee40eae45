//! The scripts that are joined or ordered unlike Latin.

pub fn is_hangul(character: char) -> bool {
    matches!(character, '가'..='힣' | '\u{1100}'..='\u{11ff}' | '\u{3130}'..='\u{318f}')
}

/// Chinese and Japanese, which put no spaces between words.
pub fn is_unspaced(character: char) -> bool {
    matches!(
        character,
        '\u{2e80}'..='\u{312f}'
            | '\u{3400}'..='\u{9fff}'
            | '\u{f900}'..='\u{faff}'
            | '\u{ff01}'..='\u{ff20}'
            | '\u{ff5b}'..='\u{ff9f}'
            | '\u{20000}'..='\u{3ffff}'
    )
}

pub fn is_cjk(character: char) -> bool {
    is_hangul(character) || is_unspaced(character)
}

/// The letters of Hebrew, Arabic and their neighbours, without the digits.
pub fn is_right_to_left(character: char) -> bool {
    matches!(character, '\u{590}'..='\u{8ff}') && !character.is_numeric()
}
