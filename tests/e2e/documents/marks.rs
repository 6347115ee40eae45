//! A document says what its author saw, in whichever format it was saved.

use super::{built::*, *};

fn word(body: &str) -> String {
    let document =
        format!("<w:document xmlns:w='w' xmlns:w14='x'><w:body>{body}</w:body></w:document>");
    text_of("a.docx", zip(&[("word/document.xml", document)]))
}

#[test]
fn marks_numbers_and_merged_labels_survive_in_every_text_format() {
    let names = ["marks.docx", "marks.doc", "marks.rtf", "marks.odt"];
    let world = world_with(&names);
    let mut client = world.serve(&FLAGS);
    for name in names {
        let text = fetch(&mut client, json!({"id": format!("doc://{name}")}));
        let parts = [
            "~~120~~ 90",
            "~~70~~ 50",
            "10^6",
            "[hidden: Ask first.]",
            "제1조 목적",
            "제2조 정의",
        ];
        assert_in_order(&text, &parts);
        assert_in_order(&text, &["| North | Quay | 10 |", "| North | Hill | 20 |"]);
        assert_has(&text.replace("~~800~~", ""), "The rent is 900 won.");
    }
}

#[test]
fn an_old_word_file_has_the_numbers_that_its_styles_give() {
    let world = world_with(&["clauses.doc"]);
    let mut client = world.serve(&FLAGS);
    let text = fetch(&mut client, json!({"id": "clauses.doc"}));
    let parts = [
        "# 제1장 총칙",
        "## 1.1 목적",
        "\nThe lease",
        "## 1.2 정의",
        "# 제2장 임대료",
        "## 2.1 납부",
    ];
    assert_in_order(&text, &parts);
}

#[test]
fn cells_read_as_they_are_shown_in_every_spreadsheet_format() {
    let names = ["orders.xlsx", "orders.xls", "orders.ods"];
    let world = world_with(&names);
    let mut client = world.serve(&FLAGS);
    for name in names {
        let text = fetch(&mut client, json!({"id": format!("doc://{name}")}));
        assert_in_order(
            &text,
            &["| 2030-03-04 | 04524 | $1,200 | 7.5% |", "[hidden", "13487"],
        );
    }
}

#[test]
fn symbols_check_boxes_and_what_is_left_out_have_their_marks() {
    let run = |text: &str| format!("<w:r><w:t xml:space='preserve'>{text}</w:t></w:r>");
    let tick = "<w:r><w:fldChar w:fldCharType='begin'><w:ffData><w:checkBox><w:default w:val='0'/><w:checked/>\
        </w:checkBox></w:ffData></w:fldChar></w:r><w:r><w:fldChar w:fldCharType='end'/></w:r>";
    let text = word(&format!(
        "<w:p>{}<w:r><w:sym w:font='Symbol' w:char='F06D'/></w:r>{}</w:p><w:p>{tick}{}</w:p>\
         <w:p><w:r><w:drawing><blip xmlns='p'/></w:drawing></w:r></w:p>",
        run("5 "),
        run("g"),
        run(" Yes")
    ));
    assert_in_order(&text.replace('μ', "µ"), &["5 µg", "☒ Yes", "[figure]"]);
}

#[test]
fn a_web_sites_table_that_is_named_xls_is_read() {
    let page = "<html><table><tr><th>품목</th><th>금액</th></tr><tr><td>사과</td><td>16,000</td></tr></table></html>";
    assert_has(&text_of("export.xls", page), "| 사과 | 16,000 |");
}

#[test]
fn no_file_is_passed_over_in_silence() {
    let world = world_with(&["report.docx"]);
    world
        .write("docs/a.pages", "a")
        .write("docs/b.PAGES", "b")
        .write("docs/c.ppt", "c");
    for command in ["index", "doctor"] {
        let said = world.run(&[&[command], &FLAGS[..]].concat()).stdout;
        assert_has(&said, "2 .pages, 1 .ppt");
    }
    let refusal = world
        .serve(&FLAGS)
        .fails("fetch", json!({"id": "doc://c.ppt"}));
    assert_has(&refusal, "its format (.ppt) is not read");
}

#[test]
fn several_folders_of_documents_are_all_searched() {
    let world = world_with(&[]);
    world
        .write("docs/a.txt", "walrus")
        .write("more/a.txt", "narwhal");
    let mut client = world.serve(&["--documents", "docs", "--documents", "more"]);
    assert_eq!(only_hit(&mut client, "walrus").0, "doc://a.txt");
    let (id, _) = only_hit(&mut client, "narwhal");
    assert_has(&fetch(&mut client, json!({"id": id})), "narwhal");
}
