//! Splits a query for tasks. The index finds notes, so what it cannot tell of one task is checked here.

use notedock_sdk::source::Task;
use unicode_normalization::UnicodeNormalization;

use crate::ids::path_key;

pub struct TaskQuery {
    for_notes: String,
    /// A task meets all the terms of one of these, which `OR` stood between.
    alternatives: Vec<Vec<Term>>,
}

enum Term {
    /// A word or a phrase.
    Text(String),
    Without(String),
    /// With its `#`. It is the task's, or the note's if no task there has it.
    Tag(String),
}

/// Without case and accents, as the index compares.
fn folded(text: &str) -> String {
    let bare = text.nfkd().filter(|c| !('\u{300}'..='\u{36f}').contains(c));
    bare.nfc().flat_map(char::to_lowercase).collect()
}

/// The parts between spaces that are outside quotes and brackets.
fn tokens(query: &str) -> impl Iterator<Item = &str> {
    let (mut is_quoted, mut depth) = (false, 0_usize);
    let parts = query.split(move |c: char| {
        match c {
            '"' => is_quoted = !is_quoted,
            '(' | '[' if !is_quoted => depth += 1,
            ')' | ']' if !is_quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        c.is_whitespace() && !is_quoted && depth == 0
    });
    parts.filter(|token| !token.is_empty())
}

fn term(token: &str) -> Option<Term> {
    if let Some(tag) = token.strip_prefix("tag:").or(token.strip_prefix('#')) {
        return Some(Term::Tag(format!(
            "#{}",
            folded(tag.trim_start_matches('#'))
        )));
    }
    let (text, is_negated) = token
        .strip_prefix('-')
        .map_or((token, false), |text| (text, true));
    let in_task = ["task:", "task-todo:", "task-done:"]
        .iter()
        .find_map(|name| text.strip_prefix(name));
    let text = in_task.unwrap_or(text);
    if !text.starts_with('"') && (text.contains([':', '[', '(']) || text.starts_with('/')) {
        return None;
    }
    let text = Some(folded(text.trim_matches(['"', '*']))).filter(|text| !text.is_empty())?;
    Some(if is_negated {
        Term::Without(text)
    } else {
        Term::Text(text)
    })
}

impl TaskQuery {
    pub fn new(query: &str) -> Self {
        let tokens: Vec<&str> = tokens(query).collect();
        let terms = |tokens: &[&str]| tokens.iter().copied().filter_map(term).collect();
        // A word that one task lacks may be elsewhere in its note.
        let for_notes = tokens
            .iter()
            .copied()
            .filter(|token| !matches!(term(token), Some(Term::Without(_))));
        Self {
            for_notes: for_notes.collect::<Vec<_>>().join(" "),
            alternatives: tokens.split(|token| *token == "OR").map(terms).collect(),
        }
    }

    /// The query that a task's note must match.
    pub fn for_notes(&self) -> Option<&str> {
        Some(self.for_notes.as_str()).filter(|query| !query.is_empty())
    }

    /// Those of a matching note's `tasks` that match. A word of the note's path counts for them all.
    pub fn matching(&self, path: &str, tasks: Vec<Task>) -> Vec<Task> {
        if self.alternatives.iter().any(Vec::is_empty) {
            return tasks;
        }
        let path = folded(&path_key(path));
        let texts: Vec<String> = tasks.iter().map(|task| folded(&task.text)).collect();
        let has_tag = |text: &str, tag: &str| {
            let goes_on = |c: char| c.is_alphanumeric() || "-_".contains(c);
            text.match_indices(tag)
                .any(|(at, _)| !text[at + tag.len()..].starts_with(goes_on))
        };
        let tags = self
            .alternatives
            .iter()
            .flatten()
            .filter_map(|term| match term {
                Term::Tag(tag) => Some(tag),
                _ => None,
            });
        let is_on_tasks = tags
            .into_iter()
            .any(|tag| texts.iter().any(|text| has_tag(text, tag)));
        let meets = |text: &str, term: &Term| match term {
            Term::Text(words) => text.contains(words) || path.contains(words),
            Term::Without(words) => !text.contains(words),
            Term::Tag(tag) => !is_on_tasks || has_tag(text, tag),
        };
        let matches = |text: &str| {
            self.alternatives
                .iter()
                .any(|terms| terms.iter().all(|term| meets(text, term)))
        };
        tasks
            .into_iter()
            .zip(&texts)
            .filter(|(_, text)| matches(text))
            .map(|(task, _)| task)
            .collect()
    }
}
