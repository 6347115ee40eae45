//! What must hold for any text and any query. The seeded tests and the fuzz targets both call these.

use super::{
    Body, Document, Item, Rows, Stop,
    analysis::{terms, tokens},
    query::{
        self, Node, Pattern,
        plan::{Lookup, Plan, Role},
    },
    rank::sentence::{self, Wanted},
};

pub const NEVER: Stop<'static> = Stop(&|| false);

pub fn document(uri: &str, text: &str) -> Document {
    let mut body = Body {
        uri: uri.into(),
        ..Body::default()
    };
    body.push_section(None, None, text);
    Document {
        body,
        ..Document::default()
    }
}

/// Any text is indexed, has a passage for its own terms, and gives a snippet of one line.
pub fn analysis(text: &str) {
    let mut document = document("a://a", text);
    document.body.title = text.into();
    document.tags = vec![text.into()];
    let body = document.body.clone();
    let item = Item {
        key: "a/a.md".into(),
        revision: 0,
        modified: 0,
    };
    Rows::of(&item, vec![document]).unwrap();

    // tantivy takes the distances between a term's positions for unsigned.
    let mut last = std::collections::HashMap::new();
    tokens(
        &body.text,
        |_, _, _| {},
        |token| {
            let spelled = (token.term.to_owned(), token.kind.is_indirect());
            let before = last.insert(spelled, token.position);
            assert!(
                before.is_none_or(|before| before <= token.position),
                "{:?} went back",
                token.term
            );
        },
    );

    let wanted: Wanted<'_> = last
        .keys()
        .take(2)
        .map(|(term, _)| (term.as_str(), (0, 1.0)))
        .collect();
    let found = sentence::best(&body, 0..body.text.len(), &wanted, &[0.0]);
    assert_eq!(found.is_some(), !last.is_empty());
    let spot = found.map_or_else(
        || sentence::opening(&body, 0..body.text.len()),
        |found| found.spot,
    );
    assert!(!sentence::snippet(&body, spot, usize::MAX, false).contains('\n'));
}

/// Any query parses or is refused, and a document that is the query itself has the terms that it needs.
pub fn query(text: &str) {
    if let Ok(Some(query)) = query::read(text) {
        drop(query.node.to_string());
        query::dated::split(&query.node, jiff::civil::date(2030, 1, 31));
        visit(&query.node, text);
    }
}

fn visit(node: &Node, input: &str) {
    match node {
        Node::Word(word) | Node::FilterOrWord(_, word) => {
            let mut indexed = vec![];
            terms(word, |term, _, _| indexed.push(term.to_owned()));
            for term in Plan::word("", word)
                .terms
                .iter()
                .filter(|term| term.role == Role::Core)
            {
                assert!(
                    indexed.contains(&term.text),
                    "{:?} is not a term of {word:?}",
                    term.text
                );
                if let Some(Lookup::Forms(forms)) = term.lookups.first() {
                    assert!(
                        forms
                            .starts()
                            .iter()
                            .any(|start| term.text.starts_with(start))
                    );
                    indexed.iter().for_each(|other| _ = forms.relation(other));
                }
            }
        }
        Node::Text(pattern) => {
            assert!(
                pattern
                    .find(input, NEVER)
                    .unwrap()
                    .is_none_or(|at| input.is_char_boundary(at))
            );
            if let Pattern::Literal { typed, .. } | Pattern::Cased { typed, .. } = pattern {
                assert!(pattern.matches(typed, NEVER).unwrap());
                Plan::phrase(typed);
            }
        }
        Node::Filter(_) => {}
        Node::Not(node)
        | Node::Content(node)
        | Node::Within(_, node)
        | Node::Doubtful { operator: node, .. } => visit(node, input),
        Node::All(nodes) | Node::Any(nodes) => nodes.iter().for_each(|node| visit(node, input)),
    }
}
