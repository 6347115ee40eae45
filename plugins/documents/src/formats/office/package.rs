//! The parts of an Office file, and the relationships between them.

use std::io::Cursor;

use cfb::CompoundFile;
use notedock_text::one_line;
use rustc_hash::FxHashMap;
use undoc::OoxmlContainer;

use super::markup;
use crate::archive::Archive;
use crate::formats::COMPOUND_FILE;
use crate::unreadable::{Result, Unreadable};
use crate::xml::Xml;

pub struct Package<'b> {
    archive: Archive<'b>,
    /// The part with the document, or with the list of slides or sheets.
    pub main: String,
}

struct Relationship {
    id: String,
    /// The last word of its type, such as `comments`.
    kind: String,
    part: String,
}

fn relationships_of(part: &str) -> String {
    match part.rsplit_once('/') {
        Some((folder, name)) => format!("{folder}/_rels/{name}.rels"),
        None => format!("_rels/{part}.rels"),
    }
}

/// Why a compound file has the extension of an archive.
fn explain_compound(bytes: &[u8]) -> Unreadable {
    match CompoundFile::open(Cursor::new(bytes)) {
        Ok(file) if file.exists("\u{6}DataSpaces/TransformInfo/DRMEncryptedTransform") => {
            Unreadable::Protected
        }
        Ok(file) if file.exists("EncryptedPackage") => Unreadable::Password,
        Ok(_) => Unreadable::OtherFormat("an Office 97-2003 file"),
        Err(error) => Unreadable::damaged(error),
    }
}

impl<'b> Package<'b> {
    pub fn open(bytes: &'b [u8]) -> Result<Self> {
        if bytes.starts_with(COMPOUND_FILE) {
            return Err(explain_compound(bytes));
        }
        let mut package = Self {
            archive: Archive::open(bytes)?,
            main: String::new(),
        };
        let mut all = package.relationships("")?.into_iter();
        let main = all.find(|one| one.kind == "officeDocument");
        package.main = main.map(|main| main.part).unwrap_or_default();
        Ok(package)
    }

    fn relationships(&mut self, part: &str) -> Result<Vec<Relationship>> {
        let Some(text) = self.archive.text(&relationships_of(part))? else {
            return Ok(Vec::new());
        };
        let ((mut xml, root), mut all) = (Xml::open(&text)?, Vec::new());
        while let Some(element) = xml.element_in(&root)? {
            let [id, kind, target] =
                ["Id", "Type", "Target"].map(|name| element.attribute(name).unwrap_or_default());
            all.push(Relationship {
                id,
                kind: kind.rsplit('/').next().unwrap_or_default().into(),
                part: OoxmlContainer::resolve_path(part, &target),
            });
        }
        Ok(all)
    }

    /// The parts that the main part lists in elements of this name, in order.
    pub fn listed(&mut self, name: &str) -> Result<Vec<String>> {
        let main = self.main.clone();
        let parts = self.relationships(&main)?.into_iter();
        let parts: FxHashMap<_, _> = parts.map(|one| (one.id, one.part)).collect();
        let Some(text) = self.archive.text(&main)? else {
            return Ok(Vec::new());
        };
        let ((mut xml, root), mut listed) = (Xml::open(&text)?, Vec::new());
        while let Some(element) = xml.element_in(&root)? {
            if element.name() == name {
                let ids = element.attributes("id");
                listed.extend(ids.filter_map(|id| parts.get(&id).cloned()).last());
            }
        }
        Ok(listed)
    }

    /// The paragraphs that belong to a document, slide or sheet and lie outside its part. One of
    /// those parts that is damaged costs only its own text.
    pub fn side_texts(&mut self, part: &str) -> Vec<String> {
        let kinds = [
            ("diagramData", ""),
            ("drawing", ""),
            ("notesSlide", "Notes: "),
            ("comments", "Comment: "),
        ];
        let (related, mut side_texts) = (self.relationships(part).unwrap_or_default(), Vec::new());
        for (kind, label) in kinds {
            for one in related.iter().filter(|one| one.kind == kind) {
                let mut paragraphs = self.paragraphs(&one.part).unwrap_or_default();
                // A sheet's SmartArt hangs from its drawing.
                for inner in self.relationships(&one.part).unwrap_or_default() {
                    if inner.kind == "diagramData" {
                        paragraphs.extend(self.paragraphs(&inner.part).unwrap_or_default());
                    }
                }
                side_texts.extend(paragraphs.iter().map(|text| format!("{label}{text}")));
            }
        }
        side_texts
    }

    fn paragraphs(&mut self, part: &str) -> Result<Vec<String>> {
        let text = self.archive.text(part)?.unwrap_or_default();
        let ((mut xml, root), mut paragraphs) = (Xml::open(&text)?, Vec::<String>::new());
        while let Some(element) = xml.element_in(&root)? {
            match (element.name(), paragraphs.last_mut()) {
                ("p" | "comment" | "cm", _) => paragraphs.push(String::new()),
                // In SmartArt, an element of that name also holds the paragraphs.
                ("t", Some(last)) if element.prefix() != Some("dgm") => {
                    *last += &xml.text(&element)?
                }
                ("text", Some(last)) => *last += &xml.text(&element)?,
                ("br" | "tab", Some(last)) => last.push(' '),
                // A slide's number, and the second form of a drawing.
                ("fld" | "Fallback", _) => xml.skip(&element)?,
                _ => {}
            }
        }
        let paragraphs = paragraphs.iter().map(|text| one_line(text));
        Ok(paragraphs.filter(|text| !text.is_empty()).collect())
    }

    /// An archive for undoc, which would load every picture and film, and looks for the main part
    /// under its usual name only.
    pub fn without_media(mut self, usual_main: &str) -> Result<Vec<u8>> {
        let mut names = self.archive.names();
        names.retain(|name| name.ends_with(".xml") || name.ends_with(".rels"));
        let is_renamed = !names.iter().any(|name| name == usual_main);
        let with_new_name = |name: String| match name {
            _ if is_renamed && name == self.main => (name, usual_main.into()),
            _ if is_renamed && name == relationships_of(&self.main) => {
                (name, relationships_of(usual_main))
            }
            _ => (name.clone(), name.replace('\\', "/")),
        };
        let names: Vec<_> = names.into_iter().map(with_new_name).collect();
        self.archive.copy(&names, markup::simplify)
    }
}
