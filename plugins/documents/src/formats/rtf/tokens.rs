//! The tokens of RTF.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'r> {
    Open,
    Close,
    /// A control word or symbol, with its number.
    Word(&'r str, Option<i32>),
    /// A byte of text, in the code page of its font.
    Byte(u8),
}

pub fn tokens(mut rest: &[u8]) -> impl Iterator<Item = Token<'_>> {
    std::iter::from_fn(move || {
        loop {
            return Some(match *rest.split_off_first()? {
                b'{' => Token::Open,
                b'}' => Token::Close,
                b'\r' | b'\n' | 0 => continue,
                b'\\' => control(&mut rest)?,
                byte => Token::Byte(byte),
            });
        }
    })
}

fn take<'r>(rest: &mut &'r [u8], count: usize) -> Option<&'r str> {
    Some(str::from_utf8(rest.split_off(..count)?).unwrap_or_default())
}

fn control<'r>(rest: &mut &'r [u8]) -> Option<Token<'r>> {
    let letters = rest
        .iter()
        .take_while(|byte| byte.is_ascii_alphabetic())
        .count();
    if letters == 0 {
        return Some(match take(rest, 1)? {
            "'" => Token::Byte(u8::from_str_radix(take(rest, 2)?, 16).unwrap_or(b'?')),
            sign @ ("{" | "}" | "\\") => Token::Byte(sign.as_bytes()[0]),
            "\r" | "\n" => Token::Word("par", None),
            sign => Token::Word(sign, None),
        });
    }
    let word = take(rest, letters)?;
    let is_digit =
        |(index, byte): &(usize, &u8)| byte.is_ascii_digit() || *index == 0 && **byte == b'-';
    let digits = rest.iter().enumerate().take_while(is_digit).count();
    let number = take(rest, digits)?.parse::<i32>().ok();
    *rest = rest.strip_prefix(b" ").unwrap_or(rest);
    if word == "bin" {
        rest.split_off(..number.unwrap_or(0).max(0) as usize)?;
    }
    Some(Token::Word(word, number))
}
