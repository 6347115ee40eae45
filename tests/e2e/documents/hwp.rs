//! HWP 5, which no free program writes.

use super::{assert_in_order, built, text_of};
use aes::cipher::{BlockCipherEncrypt, KeyInit};

pub const COMPRESSED: u8 = 1;
pub const PASSWORD: u8 = 2;
const FOR_DISTRIBUTION: u8 = 4;

fn record(tag: u32, level: u32, data: &[u8]) -> Vec<u8> {
    let header = tag | level << 10 | (data.len() as u32) << 20;
    [&header.to_le_bytes(), data].concat()
}

fn units(values: impl IntoIterator<Item = u16>) -> Vec<u8> {
    values.into_iter().flat_map(u16::to_le_bytes).collect()
}

fn paragraph(level: u32, shape: u16, text: &str) -> Vec<u8> {
    let text = units(text.encode_utf16().chain([13]));
    [
        record(66, level, &units([0, 0, 0, 0, shape, 0])),
        record(67, level + 1, &text),
    ]
    .concat()
}

fn section() -> Vec<u8> {
    let cell = |column, row, text| {
        [
            record(72, 2, &units([1, 0, 0, 0, column, row, 1, 1])),
            paragraph(2, 0, text),
        ]
        .concat()
    };
    [
        paragraph(0, 1, "항만 조사"),
        paragraph(0, 0, "방파제를\u{11}xxxxxx\u{11} 살폈다."),
        record(71, 1, b"  nf"),
        record(72, 2, &[0; 8]),
        paragraph(2, 0, "잠수부가 확인함"),
        paragraph(0, 0, "\u{b}xxxxxx\u{b}\u{b}xxxxxx\u{b}"),
        record(71, 1, b" lbt"),
        record(77, 2, &[0; 8]),
        cell(0, 0, "공사"),
        cell(1, 0, "기간"),
        cell(0, 1, "준설"),
        cell(1, 1, "12주"),
        record(71, 1, b" osg"),
        record(76, 2, &[0; 8]),
        record(72, 3, &[0; 8]),
        paragraph(3, 0, "등대는 켜 둔다"),
    ]
    .concat()
}

pub fn with_section(flags: u8, path: &str, section: &[u8]) -> Vec<u8> {
    let mut header = b"HWP Document File".to_vec();
    header.resize(256, 0);
    header[36] = flags;
    let shapes = [0u32, 1 << 23].map(|bits| record(25, 1, &bits.to_le_bytes()));
    let info = built::deflate(&shapes.concat());
    built::compound(&[("FileHeader", &header), ("DocInfo", &info), (path, section)])
}

pub fn file(flags: u8) -> Vec<u8> {
    with_section(flags, "BodyText/Section0", &built::deflate(&section()))
}

#[track_caller]
fn assert_is_whole(text: &str) {
    assert_in_order(
        text,
        &[
            "# 항만 조사\n",
            "방파제를[^1] 살폈다.",
            "| 공사 | 기간 |\n| --- | --- |\n| 준설 | 12주 |\n",
            "등대는 켜 둔다",
            "[^1]: 잠수부가 확인함",
        ],
    );
}

#[test]
fn both_hangul_formats_give_headings_footnotes_tables_and_boxes() {
    assert_is_whole(&text_of("a.hwp", file(COMPRESSED)));
    assert_is_whole(&text_of("a.hwpx", built::hwpx()));
    assert_is_whole(&text_of("misnamed.hwp", built::hwpx()));
}

#[test]
fn a_document_for_distribution_is_read() {
    // From the seed 0, the C library's `rand` gives 38, 7719, 21238, 2437, 8855 and 11797. So the mask
    // is 8 times 0x26, 6 times 0xf6 and 6 times 0x97, and over zeros the key is that from byte 4 on.
    let key = [&[0x26; 4][..], &[0xf6; 6], &[0x97; 6]].concat();
    let mut data = built::deflate(&section());
    data.resize(data.len().next_multiple_of(16), 0);
    let cipher = aes::Aes128::new_from_slice(&key).unwrap();
    cipher.encrypt_blocks(aes::Block::slice_as_chunks_mut(&mut data).0);
    let stream = [record(28, 0, &[0; 256]), data].concat();
    let file = with_section(COMPRESSED | FOR_DISTRIBUTION, "ViewText/Section0", &stream);
    assert_is_whole(&text_of("notice.hwp", file));
}
