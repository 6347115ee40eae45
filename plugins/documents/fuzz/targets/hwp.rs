//! Fuzzes the Hangul readers, which must not panic or hang.
//!
//! A file's streams are compressed, so a mutation seldom reaches our own code. An input that is not
//! a whole file is therefore read as the XML of an HWPX section, or as the records of an HWP one.

#![no_main]

use std::io::{Cursor, Write};

use notedock_documents::Format;

fn hwp(records: &[u8]) -> Vec<u8> {
    let mut file = cfb::CompoundFile::create(Cursor::new(vec![])).unwrap();
    file.create_storage("BodyText").unwrap();
    let header = [0; 256];
    for (path, bytes) in [
        ("FileHeader", &header[..]),
        ("DocInfo", records),
        ("BodyText/Section0", records),
    ] {
        file.create_stream(path).unwrap().write_all(bytes).unwrap();
    }
    file.into_inner().into_inner()
}

fn hwpx(xml: &[u8]) -> Vec<u8> {
    let mut file = zip::ZipWriter::new(Cursor::new(vec![]));
    let stored =
        zip::write::SimpleFileOptions::DEFAULT.compression_method(zip::CompressionMethod::Stored);
    for path in ["Contents/header.xml", "Contents/section0.xml"] {
        file.start_file(path, stored).unwrap();
        file.write_all(xml).unwrap();
    }
    file.finish().unwrap().into_inner()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let file = match input {
        [0xd0, 0xcf, ..] | [b'P', b'K', ..] => input.to_vec(),
        [b'<', ..] => hwpx(input),
        _ => hwp(input),
    };
    drop(Format::Hangul.read(file));
});
