//! Finds files by their names and paths alone.

use super::{
    Corpus, Entry, Result, Stop,
    analysis::{folded, letters_only},
    index::schema::Fact,
    matching::file_name,
    query::{self, Extent, Filter, Node, Pattern},
    text::as_typed,
};

const MOST_NAMESAKES: usize = 20;

impl Corpus<'_> {
    /// The documents that a link such as `[[report.pdf]]` or `[[work/plan]]` may mean. A whole path goes
    /// before the end of a path, and that before a title or an alias. Each comes with that rank.
    pub fn called(&self, name: &str) -> Result<Vec<(usize, Entry)>> {
        self.guarded(|| {
            let key = |text: &str| folded(&as_typed(text));
            let (wanted, letters) = (key(name), letters_only(file_name(name)));
            let mut docs = self.docs_with(Fact::FileName, &letters)?;
            let titled = self.docs_with(Fact::WholeName, &letters_only(name))?;
            docs.union(&titled);
            let fit = |doc| {
                let (path, ending) = (key(self.id(doc)), format!("/{wanted}"));
                let stem = path.rsplit_once('.').map_or(&*path, |(stem, _)| stem);
                // Only a note is named without its extension.
                let note = if path.ends_with(".md") { stem } else { &path };
                let fits = [
                    self.id(doc) == name,
                    path == wanted || note == wanted,
                    path.ends_with(&ending) || note.ends_with(&ending),
                    stem == wanted || titled.contains(doc),
                ];
                Some((fits.iter().position(|fits| *fits)?, doc))
            };
            let mut fitting = Vec::from_iter(docs.iter().filter_map(fit));
            fitting.sort_unstable();
            let best = fitting
                .chunk_by(|a, b| a.0 == b.0)
                .next()
                .unwrap_or_default();
            let entry = |&(fit, doc)| {
                let (placed, row) = self.locate(doc);
                Ok((
                    fit,
                    self.entry(
                        doc,
                        placed.segment.uris()?.get(row),
                        placed.segment.titles()?.get(row),
                    ),
                ))
            };
            best.iter().take(MOST_NAMESAKES).map(entry).collect()
        })
    }
}

/// A query with `file:` or `path:`, as it applies to a file that has no text, such as a picture.
pub struct FileQuery(Node);

impl FileQuery {
    /// None if no such file can match. Words count only beside `file:`, and must then be in the name.
    pub fn read(text: &str) -> Option<Self> {
        fn filters<'a>(node: &'a Node, found: &mut Vec<&'a Filter>) {
            match node {
                Node::Filter(filter) => found.push(filter),
                Node::All(nodes) | Node::Any(nodes) => {
                    nodes.iter().for_each(|node| filters(node, found))
                }
                _ => {}
            }
        }
        let (node, mut found) = (query::read(text).ok()??.node, vec![]);
        filters(&node, &mut found);
        let applies = |filter: &&Filter| {
            matches!(filter, Filter::File(_))
                || matches!(filter, Filter::Path(_)) && node.prose().is_empty()
        };
        found.iter().any(applies).then_some(Self(node))
    }

    pub fn matches(&self, path: &str, stop: Stop<'_>) -> Result<bool> {
        passes(&self.0, path, stop)
    }
}

fn passes(node: &Node, path: &str, stop: Stop<'_>) -> Result<bool> {
    let count = |nodes: &[Node]| {
        nodes.iter().try_fold(0, |count, node| {
            Result::<_>::Ok(count + usize::from(passes(node, path, stop)?))
        })
    };
    Ok(match node {
        Node::Word(word) => Pattern::literal(word, Extent::Part).matches(file_name(path), stop)?,
        Node::Text(pattern) | Node::Filter(Filter::File(pattern)) => {
            pattern.matches(file_name(path), stop)?
        }
        Node::Filter(Filter::Path(pattern)) => pattern.matches(path, stop)?,
        Node::Doubtful { operator, .. } => passes(operator, path, stop)?,
        Node::Not(node) => !passes(node, path, stop)?,
        Node::All(nodes) => count(nodes)? == nodes.len(),
        Node::Any(nodes) => count(nodes)? > 0,
        Node::Filter(_) | Node::FilterOrWord(..) | Node::Within(..) | Node::Content(_) => false,
    })
}
