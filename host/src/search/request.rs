//! One search, from the text of its query to its hits and notices.

use super::{
    Corpus, Error, Filter, Hit, Meaning, Result, Sort, Vector,
    analysis::letters_only,
    doc_set::{Doc, DocSet},
    index::schema::Fact,
    matching::{
        Matcher,
        fallback::{self, LiteralRewriter},
        own_prose, typos,
    },
    query::{
        self, Node, Pattern,
        dated::{self, Dated},
    },
    rank::{self, Dates, Found, Fusion, Ranker},
    text::shortened,
    weights::{
        EXACT_PATH,
        date::WORTH,
        fusion::{LEAST_COVERAGE, MOST_WEAK_HITS},
    },
};
use crate::text::periods::{self, Kind, Period};

const MOST_HITS: usize = 1000;
const MOST_HIT_NOTICES: usize = 5;

#[derive(Default)]
pub struct Request<'a> {
    pub query: &'a str,
    pub filter: Filter,
    pub offset: usize,
    pub limit: usize,
    pub mode: Mode,
    /// A source, and the URI of a document there. The hits are those like it, and `query` only filters.
    pub like: Option<(usize, &'a str)>,
    /// Likewise, the one document to search. `offset` and `limit` then count its passages.
    pub within: Option<(usize, &'a str)>,
    /// Without it, the best hits come first.
    pub sort: Option<Sort>,
    /// Without it, every mode is by words.
    pub meaning: Option<&'a Meaning>,
}

#[derive(Clone, Copy, Default, PartialEq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Auto,
    Words,
    Meaning,
}

#[derive(Default)]
pub struct Results {
    pub total: usize,
    pub hits: Vec<Hit>,
    /// No document has all of the words, or an operator was searched as words.
    pub is_partial: bool,
    /// Nothing seems to be about the query, so the hits are only the least far from it.
    pub is_weak: bool,
    /// The query as it was searched, if a word of it was corrected.
    pub corrected: Option<String>,
    /// The dates in the query, as they were typed and as they were understood.
    pub dates: Vec<(String, Period)>,
    /// Where the hits are not simply what the query asked for, why.
    pub notices: Vec<String>,
}

/// Each different notice among the hits once, with the documents that it is about.
fn notices_of(hits: &[Hit]) -> impl Iterator<Item = String> {
    let mut ids = std::collections::BTreeMap::<&str, Vec<&str>>::new();
    for hit in hits {
        if let Some(notice) = &hit.notice {
            ids.entry(notice).or_default().push(&hit.entry.id);
        }
    }
    let sentence =
        |(notice, ids): (_, Vec<_>)| format!("{}: {notice}", shortened(&ids.join(", "), 300));
    ids.into_iter().take(MOST_HIT_NOTICES).map(sentence)
}

/// A query as it was read in the end, and its hits by words.
struct ByWords<'a> {
    query: Node,
    matcher: Matcher<'a>,
    docs: DocSet,
    is_partial: bool,
    /// The operators that were searched as words.
    reread: Vec<String>,
    /// A word was corrected that may be so near the other by chance.
    is_guess: bool,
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
            let (mut among, mut results) = (self.passing(&request.filter)?, Results::default());
            let in_part = self.passing_in_part(&request.filter, &among)?;
            in_part.iter().for_each(|logs| among.union(&logs.docs));
            among.intersect(&self.searchable);
            let within = request
                .within
                .map(|uri| self.named_by("within", uri))
                .transpose()?;
            if let Some(only) = within {
                among = among.filtered(|doc| doc == only);
            }
            let mut found = match request.like {
                Some(like) => self.like(like, &query.node, &among, request)?,
                None => self.about(query.node, &among, request, &mut results)?,
            };
            if let Some(fusion) = found.fusion.as_mut().filter(|fusion| fusion.is_weak) {
                let Matcher { scorer, full, .. } = &found.matcher;
                let least = LEAST_COVERAGE * scorer.typed_weight;
                let is_answer = |doc| full.contains(doc) || scorer.coverage[doc as usize] >= least;
                results.is_weak |= !found.by_words.iter().any(is_answer);
                if results.is_weak {
                    results.notices.push(
                        "Weak match: no note seems to be about this. These are the nearest.".into(),
                    );
                } else if !results.is_partial {
                    fusion.near.intersect(&found.by_words);
                }
            }
            let (mut docs, page) = (
                found.all(),
                request.offset..request.offset.saturating_add(request.limit),
            );
            let ranker = Ranker::new(self, &found, in_part.as_ref())?;
            docs.subtract(&ranker.matching_on_other_days(&docs)?);
            if request.sort.is_some() {
                docs = ranker.relevant(&docs)?;
            }
            results.total = docs.count().min(if results.is_weak {
                MOST_WEAK_HITS
            } else {
                usize::MAX
            });
            let of_hits = page.start.min(results.total)..page.end.min(results.total);
            results.hits = match (within, request.sort) {
                (Some(doc), sort) if docs.contains(doc) => {
                    Vec::from_iter(ranker.within(doc, page, sort)?)
                }
                _ if of_hits.is_empty() => vec![],
                (_, Some(sort)) => ranker.sorted(&docs, of_hits, sort)?,
                (_, None) => ranker.hits(&docs, of_hits)?,
            };
            results.notices.extend(notices_of(&results.hits));
            query.notices.truncate(1);
            results.notices.extend(query.notices);
            Ok(results)
        })
    }

    fn about<'a>(
        &'a self,
        query: Node,
        among: &DocSet,
        request: &Request<'a>,
        results: &mut Results,
    ) -> Result<Found<'a>> {
        let dated = dated::split(&query, periods::today());
        results.dates = dated.iter().flat_map(|dated| dated.dates.clone()).collect();
        let mut dated = dated.and_then(|Dated { dates, rest }| {
            let periods = Vec::from_iter(dates.iter().map(|(_, period)| *period));
            let is_relative = periods.iter().any(|period| period.kind == Kind::FromToday);
            let dates = Dates::new(self, periods, among);
            // Where nothing is from around then, "March 1989" is a matter of the text alone.
            (is_relative || among.iter().any(|doc| dates.closest(doc) > 0.0))
                .then_some((dates, rest))
        });
        let rest = dated.as_mut().and_then(|(_, rest)| rest.take());
        let (has_rest, all_words) = (
            rest.is_some(),
            Vec::from_iter(query.prose().into_iter().map(String::from)),
        );
        let mut words = self.by_words(rest.unwrap_or(query), among)?;
        let typed = words.query.prose().join(" ");
        let is_only_a_date = dated.is_some() && !has_rest;
        if !self.add_named_files(&mut words, among)? && !is_only_a_date {
            words = self.correct(words, among, request, results)?;
        }
        let mut dates = dated.map(|(dates, _)| dates);
        if let Some(dates) = &mut dates {
            self.add_dated(&mut words, dates, &results.dates, has_rest)?;
            words.matcher.words = all_words;
        }
        // A model makes more of a word that is merely not in the notes than of a guess at it.
        let prose = if words.is_guess {
            typed
        } else {
            words.query.prose().join(" ")
        };
        let meaning = request
            .meaning()
            .filter(|_| prose.contains(char::is_alphabetic) && !is_only_a_date);
        let mut fusion = None;
        if let Some(meaning) = meaning {
            let mut allowed = Matcher::new(self).run_strictly(&words.query.operators(), among)?;
            allowed.union(&words.docs);
            let vector = meaning.model.query(&prose).map_err(Error::Model)?;
            fusion = Fusion::new(self, (meaning, vector), &allowed)?;
        }
        if let Some(fusion) = fusion.as_mut().filter(|_| request.mode == Mode::Meaning) {
            fusion.ignores_words = true;
            words.docs.intersect(&rank::exact(self, &words.matcher)?);
            words.is_partial = false;
        }
        results.is_weak = words.is_guess && fusion.as_ref().is_some_and(|fusion| fusion.is_weak);
        if words.docs.is_empty() && fusion.is_none() {
            let emptying_operator = fallback::emptying_operator(self, &words.query, among)?;
            results
                .notices
                .extend(emptying_operator.iter().map(left_no_hits));
        } else {
            results.is_partial = words.is_partial || !words.reread.is_empty();
            results.notices.extend(words.notices());
        }
        Ok(Found {
            matcher: words.matcher,
            by_words: words.docs,
            fusion,
            dates,
        })
    }

    /// Lets the date's own words count for less than the date, and adds the documents of a named day.
    /// `has_rest` says that the date was taken out of the query, because that has other keywords.
    fn add_dated(
        &self,
        words: &mut ByWords<'_>,
        dates: &mut Dates,
        typed: &[(String, Period)],
        has_rest: bool,
    ) -> Result<()> {
        let matcher = &mut words.matcher;
        let (mut of_date, mut of_rest) = (matcher.scorer.weight(), 0.0);
        if has_rest {
            let typed = Vec::from_iter(typed.iter().map(|(text, _)| text.as_str()));
            (of_date, of_rest) = (matcher.add_hints(&typed.join(" "))?, of_date);
        }
        dates.worth = 1.0 + WORTH.0 * of_date + WORTH.1 * of_rest;
        let mut dated = Matcher::new(self).run_strictly(&words.query.operators(), &dates.docs)?;
        if !has_rest && !dated.is_empty() {
            matcher.full.union(&dated);
            if std::mem::take(&mut words.is_partial) {
                words.docs = self.no_docs();
            }
        } else if !typed.iter().all(|(_, period)| period.is_day()) {
            // A whole month's notes would bury those that have the words.
            dated = dated
                .filtered(|doc| matcher.scorer.coverage[doc as usize] > LEAST_COVERAGE * of_rest);
        }
        words.is_partial |= has_rest && words.docs.is_empty() && !dated.is_empty();
        words.docs.union(&dated);
        Ok(())
    }

    /// The document that the argument `name` gives by its source and its URI.
    fn named_by(&self, name: &str, (source, uri): (usize, &str)) -> Result<Doc> {
        self.find(source, uri)?.ok_or_else(|| {
            Error::Invalid(format!(
                "`{name}` names {}, which is not among the notes that are searched",
                shortened(uri, 200)
            ))
        })
    }

    /// For a query that is a file's name with its extension, or its path. False if there is no such file.
    fn add_named_files(&self, words: &mut ByWords<'_>, among: &DocSet) -> Result<bool> {
        let name = words.matcher.words.concat();
        if !name.trim_matches('.').contains(['.', '/']) {
            return Ok(false);
        }
        let mut named = self.docs_with(Fact::FileName, &letters_only(&name))?;
        named.intersect(among);
        if !named.is_empty() {
            named = Matcher::new(self).run_strictly(&words.query.operators(), &named)?;
        }
        if named.is_empty() {
            return Ok(false);
        }
        if std::mem::take(&mut words.is_partial) {
            words.docs = self.no_docs();
        }
        words.docs.union(&named);
        words.matcher.full.union(&named);
        let bonus = EXACT_PATH * words.matcher.scorer.weight().max(1.0);
        (words.matcher.bonuses).extend(named.iter().map(|doc| (doc, bonus)));
        Ok(true)
    }

    fn correct<'a>(
        &'a self,
        typed: ByWords<'a>,
        among: &DocSet,
        request: &Request<'_>,
        results: &mut Results,
    ) -> Result<ByWords<'a>> {
        let is_word = |word: &str| {
            request
                .meaning()
                .is_some_and(|meaning| meaning.model.knows(word))
        };
        let mut corrections = typos::corrections(self, &typed.matcher, is_word)?;
        corrections.retain(|one| {
            one.is_likely || request.meaning().is_none() || request.mode != Mode::Meaning
        });
        while !corrections.is_empty() {
            let words = self.by_words(typos::corrected(&typed.query, &corrections), among)?;
            // A short word is one edit from many, so a note must have all of the words to confirm the correction.
            let count = corrections.len();
            corrections
                .retain(|one| !words.docs.is_empty() && (one.is_likely || !words.is_partial));
            if corrections.len() == count {
                let pairs: Vec<_> = corrections
                    .iter()
                    .map(|one| format!("{} as {}", one.typed, one.fixed))
                    .collect();
                results.notices.push(format!(
                    "No note has the word as typed, so this read {}.",
                    listed(&pairs)
                ));
                results.corrected = Some(typos::respelled(request.query, &corrections));
                return Ok(ByWords {
                    reread: typed.reread,
                    is_guess: corrections.iter().any(|one| !one.is_likely),
                    ..words
                });
            }
        }
        Ok(typed)
    }

    fn by_words(&self, query: Node, among: &DocSet) -> Result<ByWords<'_>> {
        let run = |query, reread| {
            let mut matcher = Matcher::new(self);
            let (docs, is_partial) = matcher.run(&query, among)?;
            Ok::<_, Error>(ByWords {
                query,
                matcher,
                docs,
                is_partial,
                reread,
                is_guess: false,
            })
        };
        let typed = run(query, vec![])?;
        let is_unlikely = |node: &&Node| {
            matches!(
                node,
                Node::Doubtful {
                    is_unlikely: true,
                    ..
                }
            )
        };
        let prefers_text =
            typed.docs.is_empty() || fallback::doubtful(&typed.query).iter().any(is_unlikely);
        let mut rewriter = LiteralRewriter {
            corpus: self,
            opens_phrases: typed.docs.is_empty(),
            reread: vec![],
        };
        let as_text = rewriter.read(&typed.query)?;
        if !rewriter.reread.is_empty() && (prefers_text || typed.is_partial) {
            let other = run(as_text, rewriter.reread)?;
            if !other.docs.is_empty() && (prefers_text || !other.is_partial) {
                return Ok(other);
            }
        }
        Ok(typed)
    }

    fn like<'a>(
        &'a self,
        (source, uri): (usize, &str),
        query: &Node,
        among: &DocSet,
        request: &Request<'a>,
    ) -> Result<Found<'a>> {
        let doc = self.named_by("like", (source, uri))?;
        let body = self.body(doc)?;
        let prose = own_prose(&body);
        let allowed =
            Matcher::new(self).run_strictly(query, &among.filtered(|other| other != doc))?;
        let mut matcher = Matcher::new(self);
        let mut by_words = matcher.run_like(&body, &prose, &allowed)?;
        let mean = |meaning: &'a Meaning| -> Option<(_, Vector)> {
            Some((
                meaning,
                meaning.vectors[source]
                    .read()
                    .get(&self.row(doc).digest)?
                    .mean(&prose)?,
            ))
        };
        let mut fusion = match request.meaning().and_then(mean) {
            Some(mean) => Fusion::new(self, mean, &allowed)?,
            None => None,
        };
        if let Some(fusion) = fusion.as_mut().filter(|_| request.mode == Mode::Meaning) {
            (fusion.ignores_words, by_words) = (true, self.no_docs());
        }
        Ok(Found {
            matcher,
            by_words,
            fusion,
            dates: None,
        })
    }
}

impl<'a> Request<'a> {
    fn meaning(&self) -> Option<&'a Meaning> {
        self.meaning.filter(|_| self.mode != Mode::Words)
    }
}

impl ByWords<'_> {
    fn notices(&self) -> Vec<String> {
        let mut notices = vec![];
        if self.is_partial {
            notices.push(match &self.matcher.missing[..] {
                [] => "Partial match: no note has all of the words.".to_owned(),
                words => format!("Partial match: no note has {}.", listed(words)),
            });
        }
        let doubtful = fallback::doubtful(&self.query)
            .into_iter()
            .map(ToString::to_string);
        let exclusions: Vec<_> = doubtful.filter(|text| text.starts_with('-')).collect();
        if !self.reread.is_empty() {
            notices.push(format!(
                "Searched as plain words, not as an operator: {}.",
                listed(&self.reread)
            ));
        } else if !exclusions.is_empty() {
            notices.push(format!(
                "Read as an exclusion: {}. To search for it as text, put it in double quotes.",
                listed(&exclusions)
            ));
        }
        notices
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
