//! One search, from the text of its query to its hits and notices.

use super::{
    Corpus, Error, Filter, Hit, Result,
    matching::{
        Matcher,
        fallback::{self, Rereader},
    },
    query::{self, Node, Pattern},
    rank,
    text::shortened,
};

const MOST_HITS: usize = 1000;

pub struct Request<'a> {
    pub query: &'a str,
    pub filter: Filter,
    pub offset: usize,
    pub limit: usize,
}

#[derive(Default)]
pub struct Results {
    pub total: usize,
    pub hits: Vec<Hit>,
    /// No document has all of the words, or an operator was searched as words.
    pub is_partial: bool,
    /// Where the hits are not simply what the query asked for, why.
    pub notices: Vec<String>,
}

impl Corpus<'_> {
    pub fn search(&self, request: &Request<'_>) -> Result<Results> {
        if request.limit > MOST_HITS {
            return Err(Error::Invalid(format!(
                "a page has at most {MOST_HITS} hits"
            )));
        }
        self.guarded(|| {
            let Some(mut query) = query::read(request.query)? else {
                return Ok(Results::default());
            };
            let mut results = self.run(&query.node, request)?;
            query.notices.truncate(1);
            results.notices.extend(query.notices);
            Ok(results)
        })
    }

    fn run(&self, query: &Node, request: &Request<'_>) -> Result<Results> {
        let mut among = self.passing(&request.filter)?;
        among.intersect(&self.searchable);
        let mut matcher = Matcher::new(self);
        let (mut docs, mut is_partial) = matcher.run(query, &among)?;

        let doubtful = fallback::doubtful(query);
        let is_unlikely = |node: &&Node| {
            matches!(
                node,
                Node::Doubtful {
                    is_unlikely: true,
                    ..
                }
            )
        };
        let prefers_text = docs.is_empty() || doubtful.iter().any(is_unlikely);
        let mut rereader = Rereader {
            corpus: self,
            opens_phrases: docs.is_empty(),
            reread: vec![],
        };
        let (as_text, mut reread) = (rereader.read(query)?, vec![]);
        if !rereader.reread.is_empty() && (prefers_text || is_partial) {
            let mut other = Matcher::new(self);
            let (found, lacks_words) = other.run(&as_text, &among)?;
            if !found.is_empty() && (prefers_text || !lacks_words) {
                (matcher, docs, is_partial, reread) = (other, found, lacks_words, rereader.reread);
            }
        }
        if docs.is_empty() {
            let notices = fallback::culprit(self, query, &among)?
                .iter()
                .map(left_no_hits)
                .collect();
            return Ok(Results {
                notices,
                ..Results::default()
            });
        }

        let mut notices = vec![];
        if is_partial {
            notices.push(match &matcher.missing[..] {
                [] => "Partial match: no note has all of the words.".to_owned(),
                words => format!("Partial match: no note has {}.", listed(words)),
            });
        }
        let doubtful = doubtful.iter().map(ToString::to_string);
        let exclusions: Vec<_> = doubtful.filter(|text| text.starts_with('-')).collect();
        if !reread.is_empty() {
            notices.push(format!(
                "Searched as plain words, not as an operator: {}.",
                listed(&reread)
            ));
        } else if !exclusions.is_empty() {
            notices.push(format!(
                "Read as an exclusion: {}. To search for it as text, put it in double quotes.",
                listed(&exclusions)
            ));
        }
        let total = docs.count();
        let page =
            request.offset.min(total)..request.offset.saturating_add(request.limit).min(total);
        let hits = if page.is_empty() {
            vec![]
        } else {
            rank::hits(self, matcher, &docs, page)?
        };
        Ok(Results {
            total,
            hits,
            is_partial: is_partial || !reread.is_empty(),
            notices,
        })
    }
}

fn listed(parts: &[String]) -> String {
    let parts: Vec<_> = parts
        .iter()
        .take(10)
        .map(|part| shortened(part, 40))
        .collect();
    parts.join(", ")
}

fn left_no_hits(operator: &Node) -> String {
    let advice = match operator {
        Node::Text(Pattern::Literal { .. }) => {
            "To search for its words in any order, leave out the quotes"
        }
        Node::Any(_) => "To search for it as text, leave out OR",
        _ => "To search for it as text, put it in double quotes",
    };
    format!(
        "The operator {} left no hits. {advice}.",
        shortened(&operator.to_string(), 80)
    )
}
