//! Chooses the words that tell what a document is about.

use crate::search::{
    Body, Corpus,
    analysis::{Kind, inflection, korean, terms},
    blocks,
    query::plan::Plan,
    rank::idf,
    select::keep_first,
};
use rustc_hash::FxHashMap;
use std::ops::Range;

const BYTES_READ: usize = 64 << 10;
const LEAST_PROSE: usize = 40;
const TERMS_LOOKED_UP: usize = 1000;
const TERMS_KEPT: usize = 25;
/// Code in these languages is a view or a drawing that a program puts into many notes alike.
const GENERATED: [&str; 8] = [
    "dataview",
    "tasks",
    "query",
    "base",
    "compressed-json",
    "excalidraw",
    "button",
    "meta-bind",
];

/// The parts of a document's start that tell what it is about. Code and hidden comments are left out,
/// because unrelated notes often share them. Code counts only where there is little else.
pub fn own_prose(body: &Body) -> Vec<Range<usize>> {
    let end = body.text.floor_char_boundary(BYTES_READ);
    let (mut prose, mut code, mut is_hidden) = (vec![], vec![], false);
    let is_drawing = body.text[..body.front_matter_end()].contains("excalidraw-plugin");
    for block in blocks(&body.text, body.front_matter_end().min(end)..end) {
        let text = &body.text[block.range.clone()];
        if let Some(language) = &block.code {
            let is_generated =
                is_hidden || is_drawing || GENERATED.iter().any(|name| language.starts_with(name));
            code.extend((!is_generated).then_some(block.range));
            continue;
        }
        // A drawing's words are its text elements. Its headings and its warning are those of every drawing.
        let is_frame = is_drawing && (block.is_heading || text.contains("EXCALIDRAW"));
        let mut start = block.range.start;
        for (number, part) in text.split("%%").enumerate() {
            is_hidden ^= number > 0;
            prose.extend(
                (!is_frame && (!is_hidden || is_drawing)).then_some(start..start + part.len()),
            );
            start += part.len() + "%%".len();
        }
    }
    if prose.iter().map(Range::len).sum::<usize>() < LEAST_PROSE {
        prose.extend(code);
    }
    prose
}

/// The document's terms with the highest tf-idf, leaving out those that no other document has.
pub fn distinctive_terms(corpus: &Corpus<'_>, body: &Body, prose: &[Range<usize>]) -> Plan {
    let mut counts = FxHashMap::<(String, Kind), f32>::default();
    // The values of properties say something, and their names are the same in many notes.
    let lines = body.text[..body.front_matter_end()].lines();
    let values = lines
        .filter(|line| !line.contains("excalidraw"))
        .map(|line| line.split_once(':').map_or(line, |(_, value)| value));
    let parts = prose.iter().map(|range| &body.text[range.clone()]);
    for text in parts
        .chain(values)
        .chain([body.title.trim_end_matches(".excalidraw")])
    {
        terms(text, |term, kind, _| {
            let says_little = inflection::is_stop_word(term)
                || korean::is_particle(term)
                || !term.contains(char::is_alphabetic);
            if matches!(kind, Kind::Word | Kind::Gram) && !says_little {
                *counts.entry((term.into(), kind)).or_default() += 1.0;
            }
        });
    }
    let mut scored: Vec<_> = counts
        .into_iter()
        .map(|(term, count)| (term, 1.0 + count.ln()))
        .collect();
    let best_first = |a: &((String, Kind), f32), b: &((String, Kind), f32)| {
        b.1.total_cmp(&a.1).then(a.0.0.cmp(&b.0.0))
    };
    keep_first(&mut scored, TERMS_LOOKED_UP, best_first);
    let documents = corpus.searchable.count() as f32;
    scored.retain_mut(|((term, _), score)| {
        let with_term = corpus.frequency(term) as f32;
        *score *= idf(documents, with_term.min(documents));
        with_term > 1.0
    });
    keep_first(&mut scored, TERMS_KEPT, best_first);
    Plan::any_of(scored.into_iter().map(|(term, _)| term))
}
