//! Evernote's export, which has a document for each note. Attachments are only marked.

use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::html::{Converter, declared_encoding};
use crate::parsed::Parsed;
use crate::unreadable::{Result, Unreadable};
use crate::xml::{Element, Xml};

pub fn read(bytes: &[u8]) -> Result<Vec<Parsed>> {
    let mut export = Parsed::default();
    let text = export.decode(bytes, declared_encoding(bytes))?;
    let (mut xml, root) = Xml::open(&text)?;
    if root.name() != "en-export" {
        return Err(Unreadable::damaged("it is not an Evernote export"));
    }
    let mut notes = Vec::new();
    match (read_notes(&mut xml, &root, &mut notes), notes.len()) {
        (Ok(()), _) => {}
        (Err(why), 0) => return Err(why),
        (Err(_), count) => notes[count - 1].warn(format!("it is damaged after note {count}")),
    }
    for (number, note) in (1..).zip(&mut notes) {
        (note.name, note.notice) = (Some(format!("{number}")), export.notice.clone());
    }
    Ok(notes)
}

fn read_notes(xml: &mut Xml<'_>, root: &Element<'_>, notes: &mut Vec<Parsed>) -> Result<()> {
    let converter = Converter::default();
    while let Some(element) = xml.element_in(root)? {
        if element.name() == "note" {
            notes.push(note(xml, &element, &converter)?);
        }
    }
    Ok(())
}

fn note(xml: &mut Xml<'_>, note: &Element<'_>, converter: &Converter) -> Result<Parsed> {
    let (mut parsed, mut content, mut tasks) = (Parsed::default(), String::new(), Vec::new());
    while let Some(element) = xml.element_in(note)? {
        match element.name() {
            "title" => parsed.title = Some(xml.text(&element)?),
            "content" => content = xml.text(&element)?,
            "tag" => parsed
                .tags
                .push(xml.text(&element)?.trim().trim_start_matches('#').into()),
            "created" => parsed.created_ms = time(&xml.text(&element)?),
            "updated" => parsed.modified_ms = time(&xml.text(&element)?),
            "author" => parsed.author = Some(xml.text(&element)?),
            "source-url" => parsed.url = Some(xml.text(&element)?),
            "task" => tasks.push(task(xml, &element)?),
            "note-attributes" => {}
            _ => xml.skip(&element)?,
        }
    }
    parsed.modified_ms = parsed.modified_ms.or(parsed.created_ms);
    parsed.heading(1, &parsed.title.clone().unwrap_or_default());
    converter.write_xhtml(&content, &mut parsed)?;
    for (marker, title) in tasks {
        parsed.item(0, marker, &title);
    }
    Ok(parsed)
}

/// Its marker and its title.
fn task(xml: &mut Xml<'_>, task: &Element<'_>) -> Result<(&'static str, String)> {
    let (mut marker, mut title) = ("- [ ] ", String::new());
    while let Some(element) = xml.element_in(task)? {
        let text = xml.text(&element)?;
        match element.name() {
            "title" => title = text,
            "taskStatus" if text == "completed" => marker = "- [x] ",
            _ => {}
        }
    }
    Ok((marker, title))
}

/// From `20240131T093000Z`.
fn time(text: &str) -> Option<i64> {
    let time: DateTime = text.trim().trim_end_matches('Z').parse().ok()?;
    Some(Offset::UTC.to_timestamp(time).ok()?.as_millisecond())
}
