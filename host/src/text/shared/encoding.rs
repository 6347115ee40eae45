//! Turns bytes into text, with encoding_rs and chardetng.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{EUC_KR, Encoding, UTF_8};

/// The setting that names the encoding of a plugin's files. A plugin need not declare it.
pub const SETTING: &str = "encoding";
/// How many bytes are looked at to guess an encoding, or to tell binary data from text.
const SAMPLE: usize = 64 << 10;

pub struct Decoded {
    /// Without a byte order mark.
    pub text: String,
    pub encoding: &'static str,
    pub guessed: bool,
    /// Some bytes were not valid, and became U+FFFD.
    pub lossy: bool,
    /// What a reply should say about a guess or a loss.
    pub notice: Option<String>,
}

/// `declared` is the encoding that the file names, and `setting` the one that the operator names.
/// `region` gives a code such as `kr`, and is called only for a guess.
pub fn decode(
    bytes: &[u8],
    declared: Option<&str>,
    setting: Option<&str>,
    region: impl FnOnce() -> Option<String>,
) -> Result<Decoded, String> {
    let known = known_encoding(bytes, declared, setting)?;
    let (text, encoding, lossy) = known
        .unwrap_or_else(|| guess(bytes, region()))
        .decode(bytes);
    let advice =
        format!("name the encoding with `settings.{SETTING}` in the plugin's config entry");
    if is_binary(&text) {
        return Err(format!(
            "it holds binary data in place of text, so it may be damaged. If it is UTF-16 with no byte order mark, {advice}. If it is UTF-32, save it as UTF-8."
        ));
    }
    let name = if encoding == EUC_KR {
        "CP949 (EUC-KR)"
    } else {
        encoding.name()
    };
    let notice = match (known, lossy) {
        (None, _) => Some(format!(
            "The encoding was guessed to be {name}. If the text reads wrongly, {advice}."
        )),
        (_, true) => Some(format!(
            "Some bytes are not valid {name}, and show as \u{fffd}. If the file is in another encoding, {advice}."
        )),
        _ => None,
    };
    Ok(Decoded {
        text: text.into_owned(),
        encoding: encoding.name(),
        guessed: known.is_none(),
        lossy,
        notice,
    })
}

fn known_encoding(
    bytes: &[u8],
    declared: Option<&str>,
    setting: Option<&str>,
) -> Result<Option<&'static Encoding>, String> {
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return Ok(Some(encoding));
    }
    let fits = |encoding: &&'static Encoding| {
        let text = encoding.decode_without_bom_handling_and_without_replacement(bytes);
        text.is_some()
    };
    let is_utf8 = fits(&UTF_8);
    // UTF-16 and ISO-2022-JP can pass for UTF-8, but they have NULs or escapes.
    if is_utf8 && memchr::memchr2(0, 0x1b, bytes).is_none() {
        return Ok(Some(UTF_8));
    }
    let setting = setting.filter(|name| !name.trim().is_empty()).map(|name| {
        by_name(name).ok_or_else(|| {
            format!(
                "`settings.{SETTING}` is {:?}, which names no encoding. Use a name such as \"gbk\", \"cp949\" or \"windows-1252\".",
                super::shortened(name, 60)
            )
        })
    });
    let declared = declared.and_then(by_name);
    let named = declared.filter(fits).or(setting.transpose()?).or(declared);
    Ok(match named {
        Some(encoding) if !encoding.is_ascii_compatible() => named,
        _ if is_utf8 => Some(UTF_8),
        _ => named,
    })
}

/// The encoding with a name that browsers or Windows use.
fn by_name(name: &str) -> Option<&'static Encoding> {
    let name = name.trim().to_ascii_lowercase();
    let label = match name.as_str() {
        "cp932" => "shift_jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        label => label,
    };
    Encoding::for_label_no_replacement(label.as_bytes())
}

fn guess(bytes: &[u8], region: Option<String>) -> &'static Encoding {
    let end = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + SAMPLE);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..end], end == bytes.len());
    detector.guess(region.as_deref().map(str::as_bytes), Utf8Detection::Allow)
}

fn is_binary(text: &str) -> bool {
    let sample = &text.as_bytes()[..text.len().min(SAMPLE)];
    let controls = sample.iter().filter(|byte| matches!(byte, 0..=6 | 14..=25));
    controls.count() > (sample.len() / 50).max(1)
}
