//! The analysis, the query's syntax, and the index against a plain reading of the same text.

use super::{
    Clues, Corpus, Error, Index, Item, Request, Rows, Snapshot, Stop,
    analysis::{
        inflection::{Forms, Relation},
        korean, terms,
    },
    invariants::{self, NEVER},
    query::{self, Extent, Filter, Node, Pattern, compare::Comparison},
};
use proptest::{prelude::*, sample::select};
use std::{cell::Cell, fs, path::Path};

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
        Node::Text(Pattern::Literal { typed, .. }) => format!("<{typed}>"),
        Node::Text(Pattern::Cased { typed, .. }) => format!("cased<{typed}>"),
        Node::Text(Pattern::Regex { source, .. }) => format!("regex<{source}>"),
        Node::Within(unit, node) => format!("{unit:?}{}", shape(node)),
        Node::Content(node) => format!("content:{}", shape(node)),
        Node::Filter(Filter::Tag(tag)) => format!("tag<{tag}>"),
        Node::Filter(Filter::Property(key, test)) => {
            format!(
                "{key}<{}>",
                test.as_ref().map(ToString::to_string).unwrap_or_default()
            )
        }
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
        ("[todo: fix] file:///a", "(~todo<fix> file:///a)"),
        ("-(a OR b) AND “c d”", "(!(a)|(b) <c d>)"),
        (
            "tag:(#a OR b) path:\"x y\" [due:a OR b] [draft] #x",
            "((tag<#a>)|(tag<b>) name due<(a OR b)> draft? #x?)",
        ),
        (
            "task-todo: /a+ b/ task-done:(x)",
            "(OpenTask<> regex<a+ b> DoneTask(x))",
        ),
        ("AND", "(AND)"),
        (
            "line:(a -bb) content:c match-case:(D ignore-case:e)",
            "(Line(a !bb) content:c cased<D> e)",
        ),
        (r#""a \"b\"" "C:\d\""#, r#"(<a "b"> <C:\d\>)"#),
        ("see line: 42 content://x", "(see ~Line42 content://x)"),
        (
            "\"open ( f(x) -5 --all /(/ a/b http://x [[w]]",
            "(\"open f(x) -5 --all a/b http://x [[w]])",
        ),
    ] {
        assert_eq!(shape(&query::read(query).unwrap().unwrap().node), expected);
    }
}

fn find(phrase: &str, text: &str) -> Option<usize> {
    Pattern::literal(phrase, Extent::Phrase)
        .find(text, NEVER)
        .unwrap()
}

#[test]
fn a_phrase_matches_whole_words_across_markup_and_line_ends() {
    assert_eq!(find("red cafe", "bored café; Red\n**Café**"), Some(13));
    assert_eq!(find("red cafe", "red cafeteria, cafe red"), None);
    assert_eq!(find("그래프뷰", "새 그래프 뷰를"), Some(4));
}

#[test]
fn a_korean_phrase_crosses_a_space_only_from_the_start_of_a_word() {
    assert_eq!(find("회의", "예산 사회 의견"), None);
    assert_eq!(find("회의", "사회 의견 주간회의"), Some(20));
    assert!(find("사회 의견", "한국사회 의견").is_some());
}

#[test]
fn numbers_and_dates_compare_as_what_they_are() {
    for (test, value, holds) in [
        (">6", "10", true),
        (">6", "6", false),
        (">=6", "6.0", true),
        ("<-1", "-1.5", true),
        (">999", "1,250", true),
        (">3 <8", "9", false),
        (">6", "many", false),
        (">6", "inf", false),
        (">6", "2030-01-01", false),
        (">2030-01-05", "2030-01-05T23:00", false),
        ("<=2030-01-05", "2030-01-05T23:00", true),
        (">2030-01-05", "2030/1/10", true),
        ("<2030-02", "[[2030-01-31]]", true),
        (">2029", "2030-01-01", true),
        (">2030-01-05T09:00", "2030-01-05", false),
    ] {
        let all = Comparison::parse_all(test).unwrap();
        assert_eq!(
            all.iter().all(|one| one.holds_for(value)),
            holds,
            "{test} {value}"
        );
    }
    assert!(Comparison::parse_all(">soon").is_none());
}

fn indexed(folder: &Path, texts: &[String]) -> Snapshot {
    let index = Index::new(&folder.join("index"), u64::MAX);
    let (mut writer, _) = index.try_write(&Snapshot::default()).unwrap().unwrap();
    for (number, text) in texts.iter().enumerate() {
        let item = Item {
            key: Item::key(None, &number.to_string()),
            revision: 0,
            modified: 0,
        };
        writer
            .put(Rows::of(&item, vec![invariants::document("a://a", text)]).unwrap())
            .unwrap();
    }
    writer.commit().unwrap();
    index.snapshot(None).unwrap()
}

fn found(snapshot: &Snapshot, query: &str, stop: Stop<'_>) -> Result<Vec<usize>, Error> {
    let request = Request {
        query,
        limit: 1000,
        ..Request::default()
    };
    let hits = Corpus::new([snapshot], stop).search(&request)?.hits;
    let mut numbers: Vec<_> = hits
        .iter()
        .map(|hit| hit.entry.id.parse().unwrap())
        .collect();
    numbers.sort_unstable();
    Ok(numbers)
}

#[test]
fn a_search_ends_when_it_is_stopped() {
    let folder = tempfile::tempdir().unwrap();
    let snapshot = indexed(folder.path(), &["a b\n".repeat(100_000)]);
    for query in ["/x/", "line:(a -b)", "\"a, b\" OR \"!\""] {
        let asked = Cell::new(0);
        let stop = || asked.replace(asked.get() + 1) >= 3;
        assert!(
            matches!(found(&snapshot, query, Stop(&stop)), Err(Error::Stopped)),
            "{query}"
        );
    }
}

#[test]
fn a_panic_costs_one_request_and_has_the_files_checked() {
    let folder = tempfile::tempdir().unwrap();
    let snapshot = indexed(folder.path(), &["otter".into()]);
    assert!(matches!(
        found(&snapshot, "otter", Stop(&|| panic!("on purpose"))),
        Err(Error::Panicked)
    ));
    assert!(snapshot.is_suspect());
    assert_eq!(found(&snapshot, "otter", NEVER).unwrap(), [0]);
}

#[test]
fn the_size_and_number_of_regular_expressions_are_bounded() {
    assert!(Pattern::regex("(a?){100}", false).is_some());
    assert!(Pattern::regex("((a?){100}){100}", false).is_none());
    assert!(query::read(&"/a/ ".repeat(16)).is_ok());
    assert!(matches!(
        query::read(&"/a/ ".repeat(17)),
        Err(Error::Invalid(_))
    ));
}

#[test]
fn a_regular_expression_matches_across_the_windows_of_a_long_text() {
    let pattern = Pattern::regex(r"^needle\b", false).unwrap();
    for before in [(64 << 10) - 3, (128 << 10) - 3, 300_000] {
        let text = format!("{}\nneedle 끝", "é".repeat(before / 2));
        assert_eq!(pattern.find(&text, NEVER).unwrap(), text.find("needle"));
        assert_eq!(pattern.find(&text.replace('\n', ""), NEVER).unwrap(), None);
    }
}

/// Text made of `count` of `pieces`.
fn made_of(
    pieces: &'static [&'static str],
    count: std::ops::Range<usize>,
) -> impl Strategy<Value = String> + Clone {
    prop::collection::vec(select(pieces), count).prop_map(|pieces| pieces.concat())
}

const QUERY: &[&str] = &[
    "\"",
    "(",
    ")",
    "[",
    "]",
    "/",
    "-",
    "*",
    ":",
    " ",
    " ",
    " OR ",
    "tag:",
    "task-todo:",
    "line:",
    "block:",
    "section:",
    "content:",
    "match-case:",
    "[a:>",
    "null",
    "#",
    "C++",
    "it's",
    "환불은",
    "책",
    "ファイルを",
    "復元",
    "น้ำตก",
    "Café",
    "\u{301}",
    "\u{1112}\u{1161}",
    "ﬁ",
    "㈜",
    "1.2",
    "книги",
    "🔥",
    "\\",
    "\n",
];
#[rustfmt::skip]
const FORMS: &[&str] = &[
    " ", " ", " ", "-", "**", "study", "Studies", "CAFÉ", "cafe\u{301}", "the", "C++", "OPS-7", "1,250", "1250", "&amp;", "<b>",
    "책", "을", "환불", "먹다", "먹었다", "ガイド", "がいど", "學", "学", "น้ำตก", "книги", "книга", "🔥",
];
const WORDS: &[&str] = &[
    "red ",
    "Cat ",
    "cat",
    " ",
    ", ",
    "\n",
    "사회",
    "회",
    "의 ",
    "의견",
    "復",
    "元",
    "の",
    "น้ำ",
    "ตก",
    "🔥",
    "-",
];

proptest! {
    #![proptest_config(crate::seeded::config())]
    #[test]
    fn any_text_is_indexed_and_any_query_finds_its_own_text(text in made_of(QUERY, 0..12)) {
        invariants::analysis(&text);
        invariants::query(&text);
    }

    #[test]
    fn word_boundaries_match_as_they_do_in_the_regex_crate(
        source in made_of(&[r"\b", r"\B", "cat", r"\w+", " ", "회", "|", "(?:a|d)*"], 1..5),
        text in made_of(WORDS, 0..200),
    ) {
        let plain = regex::RegexBuilder::new(&source).case_insensitive(true).build().unwrap();
        let found = Pattern::regex(&source, false).unwrap().find(&text, NEVER).unwrap();
        prop_assert_eq!(found, plain.find(&text).map(|found| found.start()));
    }
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 8, max_shrink_iters: 0, ..crate::seeded::config() })]
    #[test]
    fn positions_find_the_phrases_that_reading_does(
        texts in prop::collection::vec(made_of(WORDS, 0..14), 150),
        phrases in prop::collection::vec(made_of(WORDS, 1..5), 80),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let texts: Vec<_> = texts.iter().map(|text| text.replace("\n \n", "\n\n")).collect();
        let snapshot = indexed(folder.path(), &texts);
        for phrase in phrases.iter().filter(|phrase| !phrase.trim().is_empty() && !phrase.contains('\n')) {
            let read: Vec<_> = (0..texts.len()).filter(|&one| find(phrase, &texts[one]).is_some()).collect();
            let found = found(&snapshot, &format!("\"{phrase}\""), NEVER).unwrap();
            let odd = (0..texts.len()).find(|one| read.contains(one) != found.contains(one));
            assert_eq!(odd.map(|one| &texts[one]), None, "{phrase:?}");
        }
    }

    #[test]
    fn every_hit_has_the_clues_of_its_query(
        texts in prop::collection::vec(made_of(FORMS, 0..6), 80),
        queries in prop::collection::vec(made_of(FORMS, 1..4), 80),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let snapshot = indexed(folder.path(), &texts);
        for query in &queries {
            if let Some(clues) = Clues::of(query).filter(|clues| clues.suffice_in(&snapshot)) {
                for hit in found(&snapshot, query, NEVER).unwrap() {
                    assert!(clues.are_in(&texts[hit]), "{query:?} in {:?}", texts[hit]);
                }
            }
        }
    }

    #[test]
    fn any_query_runs_on_any_text(
        texts in prop::collection::vec(made_of(QUERY, 0..30), 40),
        queries in prop::collection::vec(made_of(QUERY, 0..8), 60),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let snapshot = indexed(folder.path(), &texts);
        for query in &queries {
            assert!(found(&snapshot, query, NEVER).is_ok(), "{query:?}");
        }
    }
}

#[test]
fn inputs_that_fuzzing_found_stay_fixed() {
    let found = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzz/found");
    let inputs = fs::read_dir(found)
        .unwrap()
        .flat_map(|target| fs::read_dir(target.unwrap().path()).unwrap());
    let texts: Vec<_> = inputs
        .map(|input| fs::read(input.unwrap().path()).unwrap())
        .collect();
    assert!(!texts.is_empty());
    for text in texts.iter().map(|bytes| String::from_utf8_lossy(bytes)) {
        invariants::analysis(&text);
        invariants::query(&text);
    }
}
