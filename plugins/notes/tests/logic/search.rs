//! Terms, queries and the index's bytes.

use notedock_notes::ids;
use notedock_notes::index::postings::{Entry, Posting};
use notedock_notes::index::segment::Segment;
use notedock_notes::query::{Filter, Node, Pattern, parse};
use notedock_notes::terms::inflection::{Forms, Relation};
use notedock_notes::terms::{korean, terms};

fn all_terms(text: &str) -> Vec<String> {
    let mut all = Vec::new();
    terms(text, |term, _, _| all.push(term.to_owned()));
    all
}

#[test]
fn case_accents_width_and_composition_make_no_difference() {
    for (one, other) in [
        ("CAFÉ Straße Łódź", "cafe\u{301} strasse lodz"),
        ("ＡＢＣ１ ｶﾞｲﾄﾞ", "abc1 カ\u{3099}イド"),
        ("한글", "\u{1112}\u{1161}\u{11ab}\u{1100}\u{1173}\u{11af}"),
        ("ΟΔΌΣ İstanbul", "οδος istanbul"),
        ("الكِتَاب", "كتاب"),
    ] {
        assert_eq!(all_terms(one), all_terms(other));
    }
}

#[test]
fn identifiers_are_terms_beside_their_parts() {
    assert_eq!(
        all_terms("OPS-7 C++ F# v1.2"),
        [
            "ops", "7", "-ops7", "c", "c++", "f", "f#", "v1", "2", "-v1.2"
        ]
    );
}

#[test]
fn korean_stems_lose_particles_but_not_their_own_syllables() {
    for (word, stem) in [
        ("환불은", "환불"),
        ("책을", "책"),
        ("배포했습니다", "배포"),
        ("회의", "회의"),
        ("사과", "사과"),
        ("전문가", "전문가"),
    ] {
        assert_eq!(korean::stem(word), stem);
    }
}

#[test]
fn the_forms_of_a_word_are_among_the_terms_looked_through() {
    for (relation, pairs) in [
        (
            Relation::English,
            &[
                ("studies", "study"),
                ("hope", "hoping"),
                ("running", "run"),
                ("used", "using"),
                ("possible", "possibility"),
            ][..],
        ),
        (
            Relation::Foreign,
            &[
                ("hauser", "haus"),
                ("книга", "книгами"),
                ("proyecto", "proyectos"),
                ("projektow", "projekty"),
            ][..],
        ),
    ] {
        for (word, other) in pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]) {
            let forms = Forms::new(word);
            let found = forms.relation(other);
            assert!(
                found == Some(relation) || found == Some(Relation::English),
                "{word} {other} {found:?}"
            );
            assert!(
                forms.starts().iter().any(|start| other.starts_with(start)),
                "{word} {other}"
            );
        }
    }
    assert_eq!(Forms::new("contract").relation("contrast"), None);
    assert_eq!(
        Forms::new("kube").relation("kubernetes"),
        Some(Relation::Longer)
    );
}

fn shape(node: &Node) -> String {
    let list =
        |nodes: &[Node], separator| nodes.iter().map(shape).collect::<Vec<_>>().join(separator);
    match node {
        Node::Word(word) => word.clone(),
        Node::Text(place, Pattern::Literal { typed, .. }) => format!("{place:?}<{typed}>"),
        Node::Text(_, Pattern::Regex(regex)) => format!("regex<{regex}>"),
        Node::Filter(Filter::Tag(tag)) => format!("tag<{tag}>"),
        Node::Filter(Filter::Property(key, values)) => format!("{key}<{}>", values.len()),
        Node::Filter(_) => "name".into(),
        Node::FilterOrWord(_, word) => format!("{word}?"),
        Node::Doubtful { operator, .. } => format!("~{}", shape(operator)),
        Node::Not(node) => format!("!{}", shape(node)),
        Node::All(nodes) => format!("({})", list(nodes, " ")),
        Node::Any(nodes) => list(nodes, "|"),
    }
}

#[test]
fn operators_are_read_and_other_punctuation_is_text() {
    for (query, expected) in [
        ("a b OR c -dd", "(a b)|(c !dd)"),
        ("grep -v -c++ -책", "(grep ~!v !c++ !책)"),
        ("why find -name? -old", "(why find ~!name? !old)"),
        ("how to rm -rf -draft", "(how to rm ~!rf !draft)"),
        ("file: not tag:a b: -path: c", "(~name tag<a> b: !name)"),
        ("[todo: fix] file:///a", "(~todo<1> file:///a)"),
        ("-(a OR b) AND “c d”", "(!(a)|(b) Anywhere<c d>)"),
        (
            "tag:(#a OR b) path:\"x y\" [due:a OR b] [draft] #x",
            "((tag<#a>)|(tag<b>) name due<2> draft? #x?)",
        ),
        (
            "task-todo: /a+ b/ task-done:x",
            "(OpenTask<> regex<a+ b> DoneTask<x>)",
        ),
        ("AND", "(AND)"),
        (
            "\"open ( f(x) -5 --all /(/ a/b http://x [[w]]",
            "(\"open f(x) -5 --all a/b http://x [[w]])",
        ),
    ] {
        assert_eq!(shape(&parse(query)), expected);
    }
}

#[test]
fn a_phrase_matches_whole_words_across_markup_and_line_ends() {
    assert_eq!(
        Pattern::phrase("red cafe").find("bored café; Red\n**Café**"),
        Some(13)
    );
    assert_eq!(
        Pattern::phrase("red cafe").find("red cafeteria, cafe red"),
        None
    );
    assert_eq!(Pattern::phrase("그래프뷰").find("새 그래프 뷰를"), Some(4));
}

#[test]
fn a_korean_phrase_crosses_a_space_only_from_the_start_of_a_word() {
    assert_eq!(Pattern::phrase("회의").find("예산 사회 의견"), None);
    assert_eq!(Pattern::phrase("회의").find("사회 의견 주간회의"), Some(20));
    assert!(Pattern::phrase("사회 의견").matches("한국사회 의견"));
}

#[test]
fn an_id_is_refused_in_any_scheme_but_the_operators() {
    assert!(ids::readings("note://todo", "work").is_err());
    assert!(ids::new_path("note://todo", "work").is_err());
    assert_eq!(ids::readings("work://todo", "work").unwrap(), ["todo"]);
}

#[test]
fn a_segment_gives_each_term_once_in_order_with_its_notes() {
    let mut segment = Segment::default();
    for doc in 0..900 {
        for term in [
            "common",
            &format!("a-long-shared-start-{}", doc % 300),
            "common",
        ] {
            segment.add(
                term,
                Posting {
                    doc,
                    count: 1,
                    zones: 1 << (doc % 16),
                },
            );
        }
    }
    let mut read = Vec::new();
    for block in segment.take_blocks() {
        let data = &block.data;
        for entry in std::iter::successors(Entry::read(data, 0), |entry| {
            Entry::read(data, entry.postings.end)
        }) {
            let term = data[entry.term].to_vec();
            assert!(block.first <= term && term <= block.last);
            read.push((
                term,
                data[entry.postings]
                    .as_chunks()
                    .0
                    .iter()
                    .map(Posting::unpack)
                    .collect::<Vec<_>>(),
            ));
        }
    }
    assert!(read.len() == 301 && read.is_sorted_by(|a, b| a.0 < b.0));
    assert_eq!(
        read[0]
            .1
            .iter()
            .map(|posting| posting.doc)
            .collect::<Vec<_>>(),
        [0, 300, 600]
    );
    assert_eq!(
        read[300].1[17],
        Posting {
            doc: 17,
            count: 2,
            zones: 2
        }
    );
}
