//! Files that are written here, part by part.

use flate2::{Compression, write::DeflateEncoder};
use std::io::{Cursor, Read, Write};
use zip::{CompressionMethod, ZipArchive, ZipWriter, write::SimpleFileOptions};

pub fn zip<N: AsRef<str>, B: AsRef<[u8]>>(parts: &[(N, B)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(vec![]));
    for (name, bytes) in parts {
        // Deflating much takes long in a debug build.
        let method = match name.as_ref().contains("media/") {
            true => CompressionMethod::Stored,
            false => CompressionMethod::Deflated,
        };
        let options = SimpleFileOptions::DEFAULT.compression_method(method);
        archive.start_file(name.as_ref(), options).unwrap();
        archive.write_all(bytes.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn unzip(bytes: &[u8]) -> Vec<(String, Vec<u8>)> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).unwrap();
    let part = |index| {
        let (mut part, mut bytes) = (archive.by_index(index).unwrap(), vec![]);
        part.read_to_end(&mut bytes).unwrap();
        (part.name().unwrap().into(), bytes)
    };
    (0..ZipArchive::new(Cursor::new(bytes)).unwrap().len())
        .map(part)
        .collect()
}

pub fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = DeflateEncoder::new(vec![], Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn compound(streams: &[(&str, &[u8])]) -> Vec<u8> {
    let mut file = cfb::CompoundFile::create(Cursor::new(vec![])).unwrap();
    for (path, bytes) in streams {
        if let Some((folder, _)) = path.rsplit_once('/') {
            file.create_storage_all(folder).unwrap();
        }
        file.create_stream(path).unwrap().write_all(bytes).unwrap();
    }
    file.into_inner().into_inner()
}

/// One page that has these operators, with `font` as `/F`, and `padding` bytes that it does not use.
pub fn pdf(font: &str, operators: &str, padding: usize) -> Vec<u8> {
    let stream = |data: &str| format!("<</Length {}>>stream\n{data}\nendstream", data.len());
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>".into(),
        "<</Type/Pages/Kids[3 0 R]/Count 1>>".into(),
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>".into(),
        stream(operators),
        font.into(),
        stream(&"0".repeat(padding)),
    ];
    let (mut file, mut table) = (
        String::from("%PDF-1.4\n"),
        String::from("0000000000 65535 f \n"),
    );
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file.extend([&format!("{number} 0 obj\n"), &object, "\nendobj\n"]);
    }
    let start = file.len();
    file +=
        &format!("xref\n0 7\n{table}trailer<</Size 7/Root 1 0 R>>\nstartxref\n{start}\n%%EOF\n");
    file.into()
}

pub const HELVETICA: &str = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>";

pub fn line(x: usize, y: usize, text: &str) -> String {
    format!("BT /F 10 Tf {x} {y} Td ({text}) Tj ET\n")
}

/// Its second chapter is the first in the archive.
pub fn epub() -> Vec<u8> {
    let chapter = |body: &str| {
        format!(
            "<?xml version='1.0'?><html xmlns='http://www.w3.org/1999/xhtml'><head><title/></head><body>{body}</body></html>"
        )
    };
    let container = "<container xmlns='urn:oasis:names:tc:opendocument:xmlns:container' version='1.0'><rootfiles>\
        <rootfile full-path='book/package.opf' media-type='application/oebps-package+xml'/></rootfiles></container>";
    let package = "<package xmlns='http://www.idpf.org/2007/opf' version='3.0'>\
        <metadata xmlns:dc='http://purl.org/dc/elements/1.1/'><dc:title>Sea stories</dc:title></metadata>\
        <manifest><item id='a' href='a.xhtml' media-type='application/xhtml+xml'/>\
        <item id='b' href='b%20b.xhtml' media-type='application/xhtml+xml'/></manifest>\
        <spine><itemref idref='b'/><itemref idref='a'/></spine></package>";
    zip(&[
        ("mimetype", "application/epub+zip"),
        ("META-INF/container.xml", container),
        ("book/package.opf", package),
        (
            "book/a.xhtml",
            &chapter("<h1>Landfall</h1><p>An albatross followed us.</p>"),
        ),
        (
            "book/b b.xhtml",
            &chapter("<h1>Departure</h1><p>We left <em>at dawn</em>.</p>"),
        ),
    ])
}

pub fn hwpx() -> Vec<u8> {
    let paragraph =
        |inside: &str| format!("<hp:p paraPrIDRef='0'><hp:run>{inside}</hp:run></hp:p>");
    let list = |text: &str| {
        format!(
            "<hp:subList>{}</hp:subList>",
            paragraph(&format!("<hp:t>{text}</hp:t>"))
        )
    };
    let row = |a: &str, b: &str| {
        format!(
            "<hp:tr><hp:tc>{}</hp:tc><hp:tc>{}</hp:tc></hp:tr>",
            list(a),
            list(b)
        )
    };
    let body = [
        "<hp:p paraPrIDRef='1'><hp:run><hp:t>항만 조사</hp:t></hp:run></hp:p>".into(),
        paragraph(&format!(
            "<hp:t>방파제를</hp:t><hp:ctrl><hp:footNote>{}</hp:footNote></hp:ctrl><hp:t> 살폈다.</hp:t>",
            list("잠수부가 확인함")
        )),
        paragraph(&format!(
            "<hp:tbl>{}{}</hp:tbl>",
            row("공사", "기간"),
            row("준설", "12주")
        )),
        paragraph(&format!(
            "<hp:rect><hp:drawText>{}</hp:drawText></hp:rect>",
            list("등대는 켜 둔다")
        )),
    ];
    zip(&[
        ("mimetype", "application/hwp+zip"),
        (
            "Contents/header.xml",
            "<hh:head xmlns:hh='h'><hh:paraPr id='1'><hh:heading type='OUTLINE' level='0'/></hh:paraPr></hh:head>",
        ),
        (
            "Contents/section0.xml",
            &format!(
                "<hs:sec xmlns:hs='s' xmlns:hp='p'>{}</hs:sec>",
                body.concat()
            ),
        ),
    ])
}

pub const ENEX: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE en-export SYSTEM "evernote-export4.dtd">
<en-export>
<note><title>Packing &amp; stowing</title><created>20200102T030405Z</created><updated>20210304T050607Z</updated>
<tag>sailing</tag><tag>lists</tag>
<content><![CDATA[<en-note><div><en-todo checked="true"/>Oilskins</div><div><en-todo/>Sextant</div></en-note>]]></content>
<resource><data encoding="base64">aGlkZGVu</data></resource></note>
<note><title>Knots</title><created>20190101T000000Z</created>
<content><![CDATA[<en-note><div>The bowline holds.</div></en-note>]]></content></note>
</en-export>"#;
