//! The text of one paragraph or cell, with the formatting that changes what it means.
//!
//! Every reader hands its runs to an [`Inline`], so each mark is written in one way for all formats.

use notedock_text::one_line;

use crate::script::is_cjk;

pub const EQUATION: &str = "[equation]";
pub const HIDDEN: &str = "[hidden]";
const LOWERED_DIGITS: [char; 10] = ['₀', '₁', '₂', '₃', '₄', '₅', '₆', '₇', '₈', '₉'];
/// These are raised after a number only for looks.
const ORDINAL_ENDINGS: [&str; 9] = ["st", "nd", "rd", "th", "e", "er", "re", "ère", "ème"];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Look {
    pub is_struck: bool,
    pub is_hidden: bool,
    pub position: Position,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Position {
    #[default]
    Baseline,
    Superscript,
    Subscript,
}

impl Position {
    /// For text that is moved up by this much.
    pub fn of_shift(shift: f32) -> Self {
        match shift {
            _ if shift > 0.0 => Self::Superscript,
            _ if shift < 0.0 => Self::Subscript,
            _ => Self::Baseline,
        }
    }

    /// From the names that Office uses.
    pub fn named(name: &str) -> Self {
        match name {
            "superscript" => Self::Superscript,
            "subscript" => Self::Subscript,
            _ => Self::Baseline,
        }
    }
}

#[derive(Default)]
pub struct Inline {
    runs: Vec<(Look, String)>,
    links: Vec<String>,
}

impl Inline {
    pub fn push(&mut self, text: &str, look: Look) {
        match self.runs.last_mut() {
            _ if text.is_empty() => {}
            Some((last, run)) if *last == look => run.push_str(text),
            _ => self.runs.push((look, text.into())),
        }
    }

    /// Adds a mark of ours, such as a footnote's, which is never raised or lowered.
    pub fn mark(&mut self, mark: &str, look: Look) {
        let position = Position::Baseline;
        self.push(mark, Look { position, ..look });
    }

    /// The addresses of links come last, so that they split no phrase.
    pub fn link(&mut self, address: &str) {
        if address.starts_with("http") && self.links.last().is_none_or(|last| last != address) {
            self.links.push(address.into());
        }
    }

    pub fn finish(self) -> String {
        let mut text = String::new();
        for runs in self.runs.chunk_by(|a, b| a.0.is_hidden == b.0.is_hidden) {
            let parts = runs.chunk_by(|a, b| a.0.is_struck == b.0.is_struck);
            let part: String = parts
                .map(|runs| match runs[0].0.is_struck {
                    true => struck(&positioned(runs)),
                    false => positioned(runs),
                })
                .collect();
            text += &if runs[0].0.is_hidden {
                hidden(&part)
            } else {
                part
            };
        }
        for link in self.links {
            if !text.contains(link.trim_end_matches('/')) {
                text += &format!(" <{link}>");
            }
        }
        text
    }
}

fn positioned(runs: &[(Look, String)]) -> String {
    let mut text = String::new();
    for (index, (look, run)) in runs.iter().enumerate() {
        let next = runs
            .get(index + 1)
            .and_then(|(_, next)| next.chars().next());
        match look.position {
            Position::Baseline => text += run,
            Position::Superscript => text += &superscript(run, text.chars().next_back(), next),
            Position::Subscript => text += &subscript(run, next),
        }
    }
    text
}

/// Writes `^6`. Raised digits would be searched as a part of the number before them.
pub fn superscript(text: &str, before: Option<char>, after: Option<char>) -> String {
    let is_ordinal = before.is_some_and(|c| c.is_ascii_digit())
        && ORDINAL_ENDINGS.contains(&text.trim().to_lowercase().as_str());
    match is_ordinal {
        true => text.into(),
        false => off_the_line('^', text, after),
    }
}

pub fn subscript(text: &str, after: Option<char>) -> String {
    let lowered = |c: char| match c {
        ' ' => Some(c),
        _ => Some(LOWERED_DIGITS[c.to_digit(10)? as usize]),
    };
    let digits: Option<String> = text.chars().map(lowered).collect();
    digits.unwrap_or_else(|| off_the_line('_', text, after))
}

fn off_the_line(sign: char, text: &str, after: Option<char>) -> String {
    // Signs such as `®` and `*` mean the same on the line, and so do our own marks.
    if !text.contains(|c: char| c.is_alphanumeric() || "+-−".contains(c))
        || text.trim_start().starts_with('[')
    {
        return text.into();
    }
    let runs_on = !text.ends_with(char::is_whitespace)
        && after.is_some_and(|next| next.is_alphanumeric() && !is_cjk(next));
    let is_one_term = |text: &str| {
        let mut body = text.trim_start_matches(['(', '-', '−', '+']).chars();
        body.all(|c| c.is_alphanumeric() || ",.)*".contains(c))
    };
    match runs_on || !is_one_term(text.trim()) {
        true => enclosed(text, &format!("{sign}("), ")"),
        false => enclosed(text, &sign.to_string(), ""),
    }
}

pub fn struck(text: &str) -> String {
    enclosed(text, "~~", "~~")
}

pub fn hidden(text: &str) -> String {
    enclosed(text, "[hidden: ", "]")
}

/// Encloses each line, since a hit may show only one. Spaces stay outside the marks.
fn enclosed(text: &str, open: &str, close: &str) -> String {
    let line = |line: &str| match line.trim() {
        "" => line.into(),
        words => {
            let start = line.len() - line.trim_start().len();
            let (before, after) = (&line[..start], &line[start + words.len()..]);
            format!("{before}{open}{words}{close}{after}")
        }
    };
    text.split_inclusive('\n').map(line).collect()
}

/// A mark for something that is not text, such as `[figure: A map]`.
pub fn placeholder(kind: &str, description: &str) -> String {
    match one_line(description) {
        description if description.is_empty() => format!("[{kind}]"),
        description => format!("[{kind}: {description}]"),
    }
}

pub fn figure(description: &str) -> String {
    placeholder("figure", description)
}

pub fn check_box(is_ticked: bool) -> &'static str {
    if is_ticked { "☒" } else { "☐" }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first character of each run gives its look.
    fn written(runs: &[&str]) -> String {
        let mut inline = Inline::default();
        for (sign, text) in runs.iter().map(|run| run.split_at(1)) {
            let position = match sign {
                "^" => Position::Superscript,
                "_" => Position::Subscript,
                _ => Position::Baseline,
            };
            let (is_struck, is_hidden) = (sign == "~", sign == "?");
            inline.push(
                text,
                Look {
                    is_struck,
                    is_hidden,
                    position,
                },
            );
        }
        inline.finish()
    }

    #[test]
    fn formatting_that_changes_the_meaning_is_marked() {
        for (runs, expected) in [
            (&["=10", "^6", "= cells"][..], "10^6 cells"),
            (&["=x", "^2", "=y"], "x^(2)y"),
            (&["=2", "^n + 1"], "2^(n + 1)"),
            (&["=m", "^2", "=당"], "m^2당"),
            (&["=the 1", "^st", "= Acme", "^®"], "the 1st Acme®"),
            (&["=H", "_2", "=O, V", "_max"], "H₂O, V_max"),
            (&["=in", "~ 30 ", "~days ", "=60"], "in ~~30 days~~ 60"),
            (&["~a\nb"], "~~a~~\n~~b~~"),
            (&["=500", "? floor 350 "], "500 [hidden: floor 350] "),
        ] {
            assert_eq!(written(runs), expected);
        }
    }
}
