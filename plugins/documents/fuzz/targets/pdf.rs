//! Fuzzes the PDF reader, which must not panic or hang.
//!
//! A file's streams are compressed, so a mutation seldom reaches our own code. An input that is not
//! a whole file is therefore read as the operators of a page.

#![no_main]

use notedock_documents::Format;

const START: &str = "%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<</XObject<</X 4 0 R>>/Font<<
/F <</Type/Font/Subtype/Type1/BaseFont/Helvetica>>
/V <</Type/Font/Subtype/Type0/Encoding/UniKS-UCS2-V/DescendantFonts[<</Subtype/CIDFontType0
/CIDSystemInfo<</Registry(Adobe)/Ordering(Korea1)/Supplement 1>>>>]>>
>>>>>> endobj
4 0 obj <</Subtype/Form/Length ";
const END: &[u8] = b"\nendstream endobj\ntrailer <</Root 1 0 R>>\n%%EOF\n";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let file = if input.starts_with(b"%PDF") {
        input.to_vec()
    } else {
        let start = format!("{START}{}>> stream\n", input.len());
        [start.as_bytes(), input, END].concat()
    };
    drop(Format::Pdf.read(file));
});
