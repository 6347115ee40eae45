//! Chooses the words that tell what a document is about.

use crate::search::{
    Body, Corpus,
    analysis::{Kind, inflection, korean, terms},
    query::plan::Plan,
    rank::idf,
    select::keep_first,
};
use rustc_hash::FxHashMap;

const BYTES_READ: usize = 64 << 10;
const TERMS_LOOKED_UP: usize = 1000;
const TERMS_KEPT: usize = 25;

/// The document's terms with the highest tf-idf, leaving out those that no other document has.
pub fn distinctive_terms(corpus: &Corpus<'_>, body: &Body) -> Plan {
    let mut counts = FxHashMap::<(String, Kind), f32>::default();
    for text in [
        &body.title,
        &body.text[..body.text.floor_char_boundary(BYTES_READ)],
    ] {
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
