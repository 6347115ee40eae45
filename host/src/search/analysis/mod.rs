//! Cuts text into the terms that the index holds.
//!
//! A word is indexed as it is spelled, and a query finds its other forms beside it in the sorted
//! terms. Scripts without reliable spaces are indexed as overlapping pairs of characters.

pub mod conjugation;
mod escapes;
mod fold;
pub mod inflection;
pub mod korean;

mod positions;
pub mod scripts;

pub use fold::{Class, fold};
pub use positions::{Gap, MARKUP, tokens};

/// Longer words, such as encoded data, are known by their start.
pub const LONGEST_WORD: usize = 80;
/// Starts a compound with a number, or a search for `task` would wade through every `task-123`.
pub const NUMBERED: &str = "-";

/// Folded characters of one class, with nothing between them.
#[derive(Clone, Debug)]
pub struct Run {
    pub class: Class,
    pub text: String,
    pub start: usize,
    pub end: usize,
    /// The runs before it that belong to the same word or number: `un` in `**un**believable`.
    pub lead: String,
}

impl Run {
    fn empty() -> Self {
        Self {
            class: Class::Gap,
            text: String::new(),
            start: 0,
            end: 0,
            lead: String::new(),
        }
    }
}

/// How a term was made from the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Word,
    /// Two joined words, as in `OPS-0042`, or a word with its signs, as in `C++` and `.NET`.
    Compound,
    /// A word inside another, as `Widget` is in `refreshWidgetCache`.
    Hump,
    /// Characters in a row.
    Gram,
    /// Two characters with a space between them.
    Bridge,
    /// Two Korean words of one syllable each, which are as often written as one.
    Pair,
    /// One Chinese character, or the first syllable of a Korean word.
    Single,
    /// A Korean word of one syllable, whatever its particle.
    Short,
}

impl Kind {
    /// It is indexed apart, since a phrase or an exclusion does not take it for the word itself.
    pub fn is_indirect(self) -> bool {
        matches!(self, Self::Bridge | Self::Hump)
    }
}

/// Calls `each` with every run and the one before it.
pub fn runs(text: &str, mut each: impl FnMut(&Run, &Run)) {
    let (mut previous, mut run) = (Run::empty(), Run::empty());
    fold(text, |c, class, start, end| {
        if run.class != Class::Gap && (class != run.class || class == Class::Symbol) {
            each(&previous, &run);
            std::mem::swap(&mut previous, &mut run);
            run.text.clear();
            run.class = Class::Gap;
        }
        if class != Class::Gap {
            if run.class == Class::Gap {
                (run.class, run.start) = (class, start);
                run.lead.clear();
                if class == Class::Letter
                    && previous.class == class
                    && continues(text, &previous, start)
                {
                    run.lead.extend([previous.lead.as_str(), &previous.text]);
                }
            }
            if class != Class::Letter || run.text.len() < LONGEST_WORD {
                run.text.push(c);
            }
            run.end = end;
        }
    });
    if run.class != Class::Gap {
        each(&previous, &run);
    }
}

/// Whether the word or number of `previous` goes on at `start`, after markup or a thousands separator.
#[inline]
fn continues(text: &str, previous: &Run, start: usize) -> bool {
    let fits = previous.lead.len() + previous.text.len() < LONGEST_WORD;
    match text.get(previous.end..start) {
        Some(" " | "") | None => false,
        Some("," | "٬") => {
            fits && previous.text.len() <= 3
                && is_number(&previous.text)
                && is_thousands(&text[previous.end..])
        }
        Some(gap) => {
            let is_markup = matches!(gap, "*" | "**" | "***" | "`" | "==" | "~~" | "]]" | "[[")
                || escapes::after_inline_tags(gap).is_empty();
            fits && is_markup && !is_number(&previous.text)
        }
    }
}

fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `text` starts with a separator and exactly three digits.
fn is_thousands(text: &str) -> bool {
    let digits = text.strip_prefix([',', '٬']).unwrap_or_default().chars();
    digits.take(4).take_while(|c| c.is_numeric()).count() == 3
}

/// Calls `emit` with each term of `text`, its kind, and about where it starts.
pub fn terms(text: &str, mut emit: impl FnMut(&str, Kind, usize)) {
    let mut scratch = String::new();
    runs(text, |previous, run| {
        run_terms(text, previous, run, &mut scratch, |term, kind, offset| {
            emit(term, kind, (run.start + offset).min(run.end - 1));
        });
    });
}

/// Calls `emit` with each term that ends in `run`, its kind, and its offset in the run.
pub fn run_terms(
    text: &str,
    previous: &Run,
    run: &Run,
    scratch: &mut String,
    mut emit: impl FnMut(&str, Kind, usize),
) {
    let gap = text.get(previous.end..run.start).unwrap_or(" ");
    let word = run.text.as_str();
    match run.class {
        Class::Gap => {}
        Class::Symbol => emit(word, Kind::Word, 0),
        Class::Letter => {
            emit(without_article(word), Kind::Word, 0);
            humps(&text[run.start..run.end], word, |hump, at| {
                emit(hump, Kind::Hump, at)
            });
            if !run.lead.is_empty() {
                if !is_thousands(&text[run.end..]) {
                    let mark = if is_number(&run.lead) { NUMBERED } else { "" };
                    emit(join(scratch, [mark, &run.lead, word]), Kind::Compound, 0);
                }
            } else if previous.class == Class::Letter
                && let Some(joint) = joint(&previous.text, gap, word)
            {
                join(scratch, [&previous.text, joint, word]);
                if scratch.bytes().any(|byte| byte.is_ascii_digit()) {
                    scratch.insert_str(0, NUMBERED);
                }
                emit(scratch, Kind::Compound, 0);
            }
            if gap.ends_with('.')
                && !gap.ends_with("..")
                && word.starts_with(|c: char| c.is_ascii_alphabetic())
            {
                emit(join(scratch, [".", word, ""]), Kind::Compound, 0);
            }
            if let Some(signs) = signs(&text[run.end..]) {
                emit(join(scratch, [word, signs, ""]), Kind::Compound, 0);
            }
        }
        Class::Hangul | Class::Cjk => {
            let first = &word[..word.ceil_char_boundary(1)];
            let is_joined = Gap::of(gap.trim_matches('_')) != Gap::Break;
            if previous.class == run.class && is_joined {
                let last =
                    &previous.text[previous.text.floor_char_boundary(previous.text.len() - 1)..];
                let is_pair = run.class == Class::Hangul
                    && last == previous.text
                    && korean::short_word_mark(word).is_some();
                emit(
                    join(scratch, [last, first, ""]),
                    if is_pair { Kind::Pair } else { Kind::Bridge },
                    0,
                );
            } else if gap.is_empty() && previous.text.ends_with(|c: char| c.is_ascii_digit()) {
                emit(
                    join(scratch, [&previous.text, first, ""]),
                    Kind::Compound,
                    0,
                );
            }
            if run.class == Class::Hangul {
                emit(first, Kind::Single, 0);
                if let Some(mark) = korean::short_word_mark(word) {
                    emit(join(scratch, [first, mark, ""]), Kind::Short, 0);
                }
            }
            let mut before = None;
            for (at, c) in word.char_indices() {
                let end = at + c.len_utf8();
                if let Some(start) = before.replace(at) {
                    emit(&word[start..end], Kind::Gram, start);
                }
                if run.class == Class::Cjk && (!is_kana(c) || word == first) {
                    emit(&word[at..end], Kind::Single, at);
                }
            }
        }
        Class::Unspaced => {
            // These alphabets are small, so a pair of letters alone says too little.
            let starts = word
                .char_indices()
                .filter(|&(at, c)| at > 0 && !is_attached(c))
                .map(|(at, _)| at);
            let mut earlier = [None, None, Some(0)];
            for end in starts.chain([word.len()]) {
                for start in earlier[..2].iter().flatten() {
                    emit(&word[*start..end], Kind::Gram, *start);
                }
                earlier = [earlier[1], earlier[2], Some(end)];
            }
            if let Some(last) = earlier[1] {
                emit(&word[last..], Kind::Single, last);
            }
        }
    }
}

fn join<'a>(scratch: &'a mut String, parts: [&str; 3]) -> &'a str {
    scratch.clear();
    scratch.extend(parts);
    scratch
}

/// Calls `emit` with each word of a name in camel case, and its offset. `word` is `typed` folded.
#[inline]
fn humps(typed: &str, word: &str, mut emit: impl FnMut(&str, usize)) {
    const SHORTEST: usize = 3;
    let bytes = typed.as_bytes();
    if !bytes[1..].iter().any(u8::is_ascii_uppercase) || !typed.eq_ignore_ascii_case(word) {
        return;
    }
    // A capital starts a word after a small letter, and before one: parse HTML Page.
    let starts_word = |&at: &usize| {
        bytes[at].is_ascii_uppercase()
            && (!bytes[at - 1].is_ascii_uppercase()
                || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase))
    };
    let mut start = 0;
    for end in (1..word.len()).filter(starts_word).chain([word.len()]) {
        if (SHORTEST..word.len()).contains(&(end - start)) {
            emit(&word[start..end], start);
        }
        start = end;
    }
}

/// What stands for `gap` in the compound of two words, if it makes one. `e-mail` is `email`, but
/// `1.2` is not `12`.
fn joint<'a>(before: &str, gap: &'a str, after: &str) -> Option<&'a str> {
    if gap == " " {
        return None;
    }
    let is_number = before.ends_with(|c: char| c.is_ascii_digit())
        && after.starts_with(|c: char| c.is_ascii_digit());
    match gap {
        "-" | "_" | "." | ":" | "/" if is_number => Some(gap),

        "-" | "_" | "." | "'" | "’" | "&" | "\u{2010}" | "\u{2011}" | "－" => Some(""),
        _ => None,
    }
}

/// The signs that end a name such as `C++` or `F#`.
fn signs(after: &str) -> Option<&'static str> {
    match after.as_bytes() {
        [b'+', b'+', ..] => Some("++"),
        [b'#', next, ..] if next.is_ascii_alphanumeric() || b"^#".contains(next) => None,
        [b'#', ..] => Some("#"),
        _ => None,
    }
}

/// Arabic writes its article as a part of the word.
fn without_article(word: &str) -> &str {
    if word.as_bytes()[0] < 0xd8 {
        return word;
    }
    let bare = ["ال", "وال", "بال", "لل"]
        .iter()
        .find_map(|article| word.strip_prefix(article));
    bare.filter(|bare| bare.chars().count() >= 3)
        .unwrap_or(word)
}

pub fn is_kana(c: char) -> bool {
    ('ぁ'..='ヿ').contains(&c)
}

/// A vowel or tone mark that sits on the letter before it.
fn is_attached(c: char) -> bool {
    match c {
        '\u{e31}' | '\u{e34}'..='\u{e3a}' | '\u{e47}'..='\u{e4e}' => true,
        '\u{e00}'..='\u{e7f}' => false,
        _ => unicode_normalization::char::is_combining_mark(c),
    }
}

/// `text` with no case, accents, width or composition.
pub fn folded(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    fold(text, |c, _, _, _| result.push(c));
    result
}

/// The letters of `text` alone, which two spellings of one title share.
pub fn letters_only(text: &str) -> String {
    let mut letters = String::new();
    fold(text, |c, class, _, _| {
        letters.extend((class != Class::Gap || "+#".contains(c)).then_some(c))
    });
    letters
}
