//! Obsidian's search operators.

use super::*;
use crate::support::assert_has;

#[track_caller]
fn assert_finds(files: &[(&str, &str)], cases: &[(&str, &[&str])]) {
    let (_world, mut client) = serving(files);
    for (query, ids) in cases {
        assert_eq!(matching(&mut client, query), *ids, "{query}");
    }
}

#[test]
fn properties_compare_as_numbers_and_dates_and_may_be_null() {
    assert_finds(
        &[
            (
                "high.md",
                "---\nrating: 10\ndue: 2030-02-01T09:00\nsizes: [1, 50]\n---\n",
            ),
            ("low.md", "---\nRating: '3'\ndue: \"[[2030-01-09]]\"\n---\n"),
            ("none.md", "---\nrating:\n---\n"),
            ("blank.md", "---\nrating: ''\ndue: []\nsizes: 'null'\n---\n"),
        ],
        &[
            ("[rating:>6]", &["high"]),
            ("[rating: < 5]", &["low"]),
            ("[rating:>=3 <10]", &["low"]),
            ("[rating:null]", &["none"]),
            ("[rating:null OR >9]", &["high", "none"]),
            ("[rating] -[rating:null]", &["blank", "high", "low"]),
            ("[due:null] OR [sizes:null]", &[]),
            ("[sizes:\"null\"]", &["blank"]),
            ("[sizes:>40]", &["high"]),
            ("[due:<2030-02-01]", &["low"]),
            ("[due:>=2030-02-01]", &["high"]),
        ],
    );
}

#[test]
fn a_comparison_with_nothing_comparable_says_so() {
    let (_world, mut client) = serving(&[("a.md", "---\ndue: 2030-01-01\n---\n")]);
    assert_has(
        search(&mut client, "[due:>today]")["notice"]
            .as_str()
            .unwrap(),
        "no number or date",
    );
}

#[test]
fn words_can_be_held_to_one_line_block_or_section() {
    let files = [
        ("line.md", "first\n\nmix the flour\n"),
        ("block.md", "mixing\r\nflour in a line\r\n"),
        ("items.md", "- mix\n- flour\n"),
        ("code.md", "```\nmix\n\nflour\n```\n"),
        ("section.md", "# A\nmix\n\nflour\n"),
        ("apart.md", "# A\nmix\n## B\nflour\n"),
        ("ko.md", "밀가루를 반죽에 넣는다\n설탕은 나중에 #빵\n"),
    ];
    assert_finds(
        &files,
        &[
            ("line:(mix flour)", &["line"]),
            ("block:(mix flour)", &["block", "code", "line"]),
            (
                "section:(mix flour)",
                &["block", "code", "items", "line", "section"],
            ),
            (
                "mix -line:(mix flour)",
                &["apart", "block", "code", "items", "section"],
            ),
            ("mix -section:(mix flour)", &["apart"]),
            (
                "line:(flour -the -/line/)",
                &["apart", "code", "items", "section"],
            ),
            ("line:(\"the flour\" OR 설탕)", &["ko", "line"]),
            ("section:(first line:flour)", &["line"]),
            ("line:(밀가루 반죽은)", &["ko"]),
            ("line:(밀가루 설탕)", &[]),
            ("line:(#빵 설탕)", &["ko"]),
            ("line:(#빵 밀가루)", &[]),
        ],
    );
    let (_world, mut client) = serving(&files);
    assert_eq!(
        search(&mut client, "line:(mix flour)")["hits"][0]["line"],
        3
    );
}

#[test]
fn content_leaves_names_out_and_case_can_matter() {
    assert_finds(
        &[
            ("Flour.md", "nothing"),
            ("text.md", "some flour, a HappyCat and IT의 a Red Fox"),
            ("lower.md", "a happycat, it and WITH a red fox"),
        ],
        &[
            ("flour", &["Flour", "text"]),
            ("content:flour", &["text"]),
            ("content:\"flour\"", &["text"]),
            ("-content:flour", &["Flour", "lower"]),
            ("match-case:HappyCat", &["text"]),
            ("match-case:Happy", &["text"]),
            ("match-case:IT", &["text"]),
            ("match-case:Flour", &["Flour"]),
            ("match-case:\"red fox\"", &["lower"]),
            ("match-case:/R.d/", &["text"]),
            ("happycat -match-case:HappyCat", &["lower"]),
            ("match-case:(Fox ignore-case:HAPPYCAT)", &["text"]),
            ("ignore-case:HAPPYCAT", &["lower", "text"]),
            ("file:match-case:flour", &[]),
        ],
    );
}

#[test]
fn a_phrase_may_hold_quotes() {
    assert_finds(
        &[
            ("a.md", "they said \"hello\" twice"),
            ("b.md", "said hello"),
        ],
        &[(r#""said \"hello\"""#, &["a"])],
    );
}

#[test]
fn a_task_is_its_whole_item_and_only_three_marks_close_it() {
    assert_finds(
        &[
            (
                "open.md",
                "- [/] write report\n- [ ] phone\n  the plumber\n  - a nested remark\n- [ ] buy milk\n",
            ),
            ("done.md", "- [-] write report\n- [X] phone about milk\n"),
        ],
        &[
            ("task-todo:report", &["open"]),
            ("task-done:report", &["done"]),
            ("task:plumber", &["open"]),
            ("task:remark", &[]),
            ("task:(phone milk)", &["done"]),
            ("task:(phone -milk)", &["open"]),
        ],
    );
}

#[test]
fn a_file_of_that_name_beats_notes_with_that_heading() {
    let world = vault(&[(
        "z/Books.md",
        "A long page about other things. ".repeat(40).as_str(),
    )]);
    for day in 0..60 {
        world.write(
            &format!("vault/{day}.md"),
            "## Books\nbooks, books and books\n",
        );
    }
    assert_eq!(found(&mut world.serve(&WRITABLE), "Books")[0], "z/Books");
}

#[test]
fn a_block_ends_where_markdown_ends_it() {
    let (_world, mut client) = serving(&[
        ("fence.md", "````\nmix\n```\n\nflour\n````\n"),
        ("year.md", "We mix, as in\n1984. Then flour.\n"),
        ("underlined.md", "Mix\n===\nflour\n"),
        ("ruled.md", "mix\n***\nflour\n"),
        ("outline.md", "## Steps\n\t- mix\n\t- flour\n"),
    ]);
    assert_eq!(
        matching(&mut client, "block:(mix flour)"),
        ["fence", "year"]
    );
}
