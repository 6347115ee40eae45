//! The order and the characters of a PDF's text.

use super::{
    built::{HELVETICA, line, pdf},
    *,
};

#[test]
fn two_columns_are_read_one_after_the_other() {
    assert_in_order(
        &text_of("a.pdf", file("report.pdf")),
        &[
            "# Harbour survey\n",
            "on a calm morning in March, and its timbers were found to be sound",
            "counted eleven cavities, of which the largest could shelter a rowing boat, and they marked each of \
             them with a yellow buoy so that the masons could find the place again when the spring tides had passed",
            "dredge it in the autumn.",
            "# Costs\n",
            "estimates^1 and",
            "| Work | Weeks | Crew |\n| --- | --- | --- |\n\
             | Dredging the basin and carting the silt to the field behind the dunes | 12 | Contractor |\n\
             | Masonry | 5 | Our own |\n",
            "The lighthouse stays lit throughout.",
            "The quartermaster supplied the prices.",
        ],
    );
}

#[test]
fn columns_that_were_drawn_across_and_from_the_bottom_are_read_in_order() {
    let words =
        |side: &str, row: usize| format!("{side} line {row} runs on through its whole column");
    let row = |row: usize| {
        line(310, 700 - 12 * row, &words("right", row))
            + &line(100, 700 - 12 * row, &words("left", row))
    };
    let text = text_of(
        "a.pdf",
        pdf(HELVETICA, &(0..8).rev().map(row).collect::<String>(), 0),
    );
    let in_order = ["left", "right"].map(|side| {
        (0..8)
            .map(|row| words(side, row))
            .collect::<Vec<_>>()
            .join(" ")
    });
    assert_in_order(&text, &[&in_order[0], &in_order[1]]);
}

#[test]
fn a_column_that_was_drawn_before_its_table_stays_in_its_rows() {
    let cell = |row: usize, column: usize| {
        line(
            100 + 60 * column,
            700 - 12 * row,
            &format!("r{row}c{column}"),
        )
    };
    let first = (0..10).map(|row| cell(row, 0));
    let rest = (0..49).map(|index| cell(index / 5, 1 + index % 5));
    let operators: String = first.chain(rest).collect();
    assert_has(
        &text_of("a.pdf", pdf(HELVETICA, &operators, 0)),
        "| r3c0 | r3c1 | r3c2 |",
    );
}

#[test]
fn bitmap_fonts_are_read_only_if_their_codes_are_characters() {
    let with_glyphs = |first: usize| {
        let glyphs: String = (first..=122)
            .map(|code| format!("/a{code} 6 0 R"))
            .collect();
        let font = format!(
            "<</Type/Font/Subtype/Type3/FontMatrix[.001 0 0 .001 0 0]/FontBBox[0 0 500 700]\
             /FirstChar {first}/LastChar 122/Widths[{}]/CharProcs<<{glyphs}>>/Encoding<</Differences[{first}{}]>>>>",
            "500 ".repeat(123 - first),
            glyphs.replace(" 6 0 R", ""),
        );
        pdf(&font, &line(100, 700, "anchor"), 0)
    };
    assert_has(&text_of("a.pdf", with_glyphs(97)), "anchor");
    let world = world_with(&[]);
    world.write("docs/a.pdf", with_glyphs(0));
    assert_has(
        &world.ok(&["index", "--documents", "docs"]),
        "its fonts do not say",
    );
}

#[test]
fn broken_words_are_joined_and_overprinted_ones_read_once() {
    let operators = [
        line(100, 700, "The long voyage was unfor-"),
        line(100, 688, "gettable for all of the crew."),
        line(100, 600, "Shadow"),
        line(101, 599, "Shadow"),
    ];
    let text = text_of("a.pdf", pdf(HELVETICA, &operators.concat(), 0));
    assert_has(&text, "was unforgettable for");
    assert_eq!(text.matches("Shadow").count(), 1, "{text}");
}

#[test]
fn korean_japanese_and_chinese_read_right_across_lines() {
    assert_in_order(
        &text_of("a.pdf", file("asian.pdf")),
        &[
            "항구의 북쪽 부두는 삼월의 맑은 아침에 점검하였으며 방파제에서는 열한 곳의 구멍을 발견하였다.",
            "港の北側の桟橋は三月の晴れた朝に点検され、防波堤では十一か所の空洞が見つかった。",
            "港口北侧的码头于三月一个晴朗的早晨接受了检查，潜水员在防波堤上发现了十一处空洞。",
            // This page is set vertically.
            "南の船だまりには砂がたまり、フェリーは満ち潮を待って入港する。「秋には浚渫を始める」と所長は語った。",
        ],
    );
}

#[test]
fn a_browsers_korean_wraps_inside_words_and_its_table_is_ruled() {
    assert_in_order(
        &text_of("a.pdf", file("printed.pdf")),
        &[
            "해양수산부장관에게 보고하였다.",
            "밀물을 기다렸다가 들어오고 있으므로 가을에는",
            "| 설명 | 값 |\n| --- | --- | --- |\n",
            "| 배 | 짧음 | 30 |\n",
        ],
    );
}

#[test]
fn a_font_that_is_not_embedded_is_read_by_its_legacy_encoding() {
    let font = "<</Type/Font/Subtype/Type0/BaseFont/HYSMyeongJo-Medium/Encoding/KSCms-UHC-H/DescendantFonts[\
        <</Type/Font/Subtype/CIDFontType0/BaseFont/HYSMyeongJo-Medium\
        /CIDSystemInfo<</Registry(Adobe)/Ordering(Korea1)/Supplement 1>>>>]>>";
    let codes = hex::encode(encoding_rs::EUC_KR.encode("부산 항구").0);
    let operators = format!("BT /F 10 Tf 100 700 Td <{codes}> Tj ET");
    assert_has(&text_of("a.pdf", pdf(font, &operators, 0)), "부산 항구");
}

#[test]
fn one_that_opens_without_a_password_is_read() {
    assert_has(&text_of("a.pdf", file("restricted.pdf")), "Harbour survey");
}
