//! Keeps one source from filling a page.
//!
//! A source writes its own documents, so it can give hundreds of them every word of any query, in
//! their titles too. No score can tell that from honest text. So a run of hits from one source is
//! broken for another source's hit, if that is a real answer.

/// Long enough that an honest source's best hits keep their order.
const LONGEST_RUN: usize = 3;

/// The share of the query's weight that makes a document a real answer, if it lacks some words.
pub const LEAST_COVERAGE: f32 = 1.0 / 3.0;

/// The first `count` of `ranked`, which is best first, with the runs broken.
pub fn spread<T>(
    mut ranked: Vec<T>,
    count: usize,
    source: impl Fn(&T) -> usize,
    is_answer: impl Fn(&T) -> bool,
) -> Vec<T> {
    let mut page: Vec<T> = vec![];
    while page.len() < count && !ranked.is_empty() {
        let leader = source(&ranked[0]);
        let is_due = page
            .iter()
            .rev()
            .take_while(|hit| source(hit) == leader)
            .count()
            >= LONGEST_RUN;
        let other = is_due.then(|| {
            ranked
                .iter()
                .position(|hit| source(hit) != leader && is_answer(hit))
        });
        page.push(ranked.remove(other.flatten().unwrap_or(0)));
    }
    page
}
