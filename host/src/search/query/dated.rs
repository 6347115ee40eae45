//! Takes the dates out of a query's plain words.

use super::{Node, plan::Plan, words};
use crate::{
    search::analysis::korean,
    text::periods::{self, Period},
};
use jiff::civil::Date;

/// More dates than this are a list of some kind, and favour nothing.
const MOST_DATES: usize = 8;

pub struct Dated {
    /// Each date as it was typed, and as it was understood.
    pub dates: Vec<(String, Period)>,
    /// The query without them. None if no keyword is left.
    pub rest: Option<Node>,
}

/// Dates in quotes, under an operator or beside an `OR` are ordinary text.
pub fn split(query: &Node, today: Date) -> Option<Dated> {
    let Node::All(nodes) = query else { return None };
    let (mut dates, mut rest) = (vec![], vec![]);
    for run in nodes.chunk_by(|a, b| matches!((a, b), (Node::Word(_), Node::Word(_)))) {
        if !matches!(run, [Node::Word(_), ..]) {
            rest.extend_from_slice(run);
            continue;
        }
        let (text, mut end) = (Vec::from_iter(run.iter().map(Node::to_string)).join(" "), 0);
        for periods::Mention { range, period } in periods::find(&text, today) {
            // The date in `OPS-2030-01` or `report_20300131.pdf` is a part of a name.
            let is_joint = |c: char| c.is_ascii_alphanumeric() || "-_/".contains(c);
            let ending = text[range.end..].split(' ').next().unwrap_or_default();
            if text[..range.start].ends_with(is_joint)
                && text[range.start..].starts_with(|c: char| c.is_ascii())
                || ending.trim_start_matches('.').starts_with(is_joint)
                    && text[..range.end].ends_with(|c: char| c.is_ascii())
            {
                continue;
            }
            rest.extend(words(text.get(end..range.start).unwrap_or_default()));
            let is_grammar = korean::is_particle(ending) || matches!(ending, "자" | "'s" | "’s");
            end = range.end + if is_grammar { ending.len() } else { 0 };
            dates.push((text[range].to_owned(), period));
        }
        rest.extend(words(&text[end..]));
    }
    let is_keyword = |node: &Node| match node {
        Node::Word(word) => Plan::word("", word).cores() > 0,
        other => !other.prose().is_empty(),
    };
    let rest = rest.iter().any(is_keyword).then_some(Node::All(rest));
    (1..=MOST_DATES)
        .contains(&dates.len())
        .then_some(Dated { dates, rest })
}
