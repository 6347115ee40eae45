//! Reads the postings of terms.

use notedock_sdk::Result;
use notedock_sdk::sqlite::params;

use super::document::Fact;
use super::postings::{Entry, Packed, Posting};
use super::{Docs, Index};
use crate::terms::folded;

const ONE_TERM: &str = "SELECT data FROM segments s CROSS JOIN blocks b ON b.id = \
    (SELECT CASE WHEN first <= ?1 THEN id END FROM blocks WHERE segment = s.id AND last >= ?1 ORDER BY last LIMIT 1)";
const RANGE: &str = "SELECT data FROM segments s CROSS JOIN blocks b ON b.segment = s.id AND b.last >= ?1 \
    AND b.last <= coalesce((SELECT min(last) FROM blocks WHERE segment = s.id AND last >= ?2), ?2) WHERE b.first < ?2";

/// Terms with their postings. A term comes once for each segment that has it, and its postings may
/// name notes that are gone.
#[derive(Default)]
pub struct Found {
    blocks: Vec<Vec<u8>>,
    entries: Vec<(usize, Entry)>,
}

impl Found {
    fn new(blocks: Vec<Vec<u8>>, is_wanted: impl Fn(&[u8]) -> bool) -> Self {
        let mut entries = Vec::new();
        for (index, data) in blocks.iter().enumerate() {
            let all = std::iter::successors(Entry::read(data, 0), |entry| {
                Entry::read(data, entry.postings.end)
            });
            entries.extend(
                all.filter(|entry| is_wanted(&data[entry.term.clone()]))
                    .map(|entry| (index, entry)),
            );
        }
        Self { blocks, entries }
    }

    pub fn get(&self, index: usize) -> (&str, &[Packed]) {
        let (block, entry) = &self.entries[index];
        let data = &self.blocks[*block];
        (
            str::from_utf8(&data[entry.term.clone()]).unwrap_or_default(),
            data[entry.postings.clone()].as_chunks().0,
        )
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &[Packed])> {
        (0..self.entries.len()).map(|index| self.get(index))
    }
}

impl Index {
    pub fn term(&self, term: &str) -> Result<Found> {
        let term = term.as_bytes();
        Ok(Found::new(
            self.cache.rows(ONE_TERM, params![term])?,
            |other| other == term,
        ))
    }

    pub fn terms_from(&self, start: &str) -> Result<Found> {
        let start = start.as_bytes();
        let past = [start, &[0xff]].concat();
        Ok(Found::new(
            self.cache.rows(RANGE, params![start, past])?,
            |term| term.starts_with(start),
        ))
    }

    /// The notes that `lists` name and that are still there.
    pub fn docs<'a>(&self, lists: impl IntoIterator<Item = &'a [Packed]>) -> Result<Docs> {
        let (profiles, mut docs) = (self.profiles()?, self.no_docs());
        for posting in lists.into_iter().flatten().map(Posting::unpack) {
            if profiles
                .get(posting.doc as usize)
                .is_some_and(|&profile| profile != 0)
            {
                docs.insert(posting.doc);
            }
        }
        Ok(docs)
    }

    pub fn docs_with(&self, fact: Fact, text: &str) -> Result<Docs> {
        self.docs(
            self.term(&fact.term(text))?
                .iter()
                .map(|(_, postings)| postings),
        )
    }

    /// The notes with `tag` or a tag nested under it.
    pub fn tagged(&self, tag: &str) -> Result<Docs> {
        let start = Fact::Tag.term(&folded(
            tag.trim().trim_start_matches('#').trim_end_matches('/'),
        ));
        let found = self.terms_from(&start)?;
        let tags = found
            .iter()
            .filter(|(term, _)| term[start.len()..].starts_with(['\0', '/']));
        self.docs(tags.map(|(_, postings)| postings))
    }

    /// Each tag, in its commonest spelling, with the number of its notes. The most used come first.
    pub fn tags(&self) -> Result<Vec<(String, usize)>> {
        let profiles = self.profiles()?;
        let found = self.terms_from(&Fact::Tag.term(""))?;
        let mut spellings: Vec<_> = found
            .iter()
            .filter_map(|(term, list)| Some((term[1..].split_once('\0')?, list)))
            .collect();
        spellings.sort_unstable_by_key(|(names, _)| *names);
        let live = |list: &[Packed]| {
            let docs = list.iter().map(|packed| Posting::unpack(packed).doc);
            docs.filter(|&doc| {
                profiles
                    .get(doc as usize)
                    .is_some_and(|&profile| profile != 0)
            })
            .collect::<Vec<_>>()
        };
        let mut tags = Vec::new();
        for alike in spellings.chunk_by(|a, b| a.0.0 == b.0.0) {
            let (mut docs, mut commonest) = (Vec::new(), (0, ""));
            for same in alike.chunk_by(|a, b| a.0 == b.0) {
                let before = docs.len();
                same.iter().for_each(|(_, list)| docs.extend(live(list)));
                commonest = commonest.max((docs.len() - before, same[0].0.1));
            }
            docs.sort_unstable();
            docs.dedup();
            tags.extend((!docs.is_empty()).then(|| (commonest.1.to_owned(), docs.len())));
        }
        tags.sort_unstable_by(|a, b| (b.1, &a.0).cmp(&(a.1, &b.0)));
        Ok(tags)
    }
}
