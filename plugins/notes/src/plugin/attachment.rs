//! Shows an image, and says what any other attachment is.

use notedock_pictures::{LONGEST_SHOWN_SIDE, decode, encode, flatten};
use notedock_sdk::{Content, Error, Output, Result, json};
use serde_json::Value;

use super::timestamp;
use crate::ids::extension;
use crate::vault::Vault;

/// In Base64 this stays under the 1 MB that Claude Desktop takes.
const LARGEST_IMAGE: usize = 700_000;
const SHOWN: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/// Of the formats that Obsidian accepts, and a few more.
fn media_type(path: &str) -> &'static str {
    match extension(path).unwrap_or_default().as_str() {
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",
        "avif" => "image/avif",
        "bmp" => "image/bmp",
        "svg" => "image/svg+xml",
        "pdf" => "application/pdf",
        "flac" => "audio/flac",
        "m4a" => "audio/mp4",
        "mp3" => "audio/mpeg",
        "ogg" => "audio/ogg",
        "wav" => "audio/wav",
        "3gp" => "video/3gpp",
        "mkv" => "video/x-matroska",
        "mov" => "video/quicktime",
        "mp4" => "video/mp4",
        "ogv" => "video/ogg",
        "webm" => "video/webm",
        "csv" => "text/csv",
        "html" => "text/html",
        "json" => "application/json",
        "txt" => "text/plain",
        _ => "application/octet-stream",
    }
}

/// By its first bytes, since a model refuses an image whose type is wrong.
fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', ..] => Some("image/gif"),
        [
            b'R',
            b'I',
            b'F',
            b'F',
            _,
            _,
            _,
            _,
            b'W',
            b'E',
            b'B',
            b'P',
            ..,
        ] => Some("image/webp"),
        _ => None,
    }
}

/// What the file is, and how to read it.
pub fn described(vault: &Vault, path: &str) -> Result<Value> {
    let (file, media_type) = (vault.folder.stat(path)?, media_type(path));
    let notice = if !SHOWN.contains(&media_type) {
        format!(
            "This is an attachment ({media_type}), which is not read as a note. Open it with a tool that reads such files, \
             or with `fetch` if another source covers it, or ask the user to attach it."
        )
    } else {
        "This is an image. Read it by itself, as `id`, to see it.".to_owned()
    };
    let modified = timestamp(file.modified_ns / 1_000_000);
    let mut reply = json!({"id": vault.id(path), "mimeType": media_type, "size": file.size, "lastModified": modified, "notice": notice});
    if let Some(link) = vault.folder.link(path) {
        reply["link"] = link.into();
    }
    Ok(reply)
}

pub fn read(vault: &Vault, path: &str) -> Result<Output> {
    let mut reply = described(vault, path)?;
    if !SHOWN.contains(&media_type(path)) {
        return Output::structured(&reply);
    }
    let bytes = vault.folder.read(path)?;
    let Some(image_type) = image_type(&bytes) else {
        reply["notice"] =
            "This file is named as an image but does not hold one, so it is not shown.".into();
        return Output::structured(&reply);
    };
    (reply["mimeType"], reply["size"]) = (image_type.into(), bytes.len().into());
    reply
        .as_object_mut()
        .map(|fields| fields.shift_remove("notice"));
    let (image_type, bytes) = match bytes.len() > LARGEST_IMAGE {
        false => (image_type, bytes),
        true => {
            reply["notice"] = "This is a smaller copy of the image.".into();
            let smaller = decode(&bytes)
                .and_then(|image| encode(flatten(image, LONGEST_SHOWN_SIDE), LARGEST_IMAGE));
            smaller.map_err(|error| {
                Error::other(format!(
                    "The image is too large to show, and cannot be scaled down: {error}"
                ))
            })?
        }
    };
    Ok(Output::structured(&reply)?
        .with(reply.to_string())
        .with(Content::image(image_type, bytes)))
}
