//! The parts of an Office file, and the relationships between them.

use std::io::Cursor;

use cfb::CompoundFile;
use notedock_text::one_line;
use rustc_hash::FxHashMap;

use super::charts;
use crate::archive::Archive;
use crate::blocks::Block;
use crate::formats::COMPOUND_FILE;
use crate::parsed::Parsed;
use crate::unreadable::{Result, Unreadable};
use crate::xml::{Tree, Xml};

pub struct Package<'b> {
    pub archive: Archive<'b>,
    /// The part with the document, or with the list of slides or sheets.
    pub main: String,
}

pub struct Relationship {
    pub id: String,
    /// The last word of its type, such as `comments`.
    pub kind: String,
    /// The name of a part, or an address outside the file.
    pub part: String,
}

/// The name of the part that `target` leads to from the part `base`.
fn resolve(base: &str, target: &str) -> String {
    let mut names = Vec::from_iter(base.split('/').filter(|_| !target.starts_with('/')));
    names.pop();
    for name in target.split(['/', '\\']) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    names.join("/")
}

fn relationships_of(part: &str) -> String {
    match part.rsplit_once('/') {
        Some((folder, name)) => format!("{folder}/_rels/{name}.rels"),
        None => format!("_rels/{part}.rels"),
    }
}

/// Why a compound file has the extension of an archive.
pub fn explain_compound(bytes: &[u8]) -> Unreadable {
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
        package.main = main.map_or("word/document.xml".into(), |main| main.part);
        Ok(package)
    }

    pub fn relationships(&mut self, part: &str) -> Result<Vec<Relationship>> {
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
                part: match element.is("TargetMode", "External") {
                    true => target,
                    false => resolve(part, &target),
                },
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

    /// The text of the first part of this kind that `part` refers to. Empty if there is none.
    pub fn related(&mut self, part: &str, kind: &str) -> Result<String> {
        let mut all = self.relationships(part)?.into_iter();
        match all.find(|one| one.kind == kind) {
            Some(one) => Ok(self.archive.text(&one.part)?.unwrap_or_default()),
            None => Ok(String::new()),
        }
    }

    /// A document that has only the file's title and author.
    pub fn described(&mut self) -> Parsed {
        let (mut parsed, core) = (Parsed::default(), self.related("", "core-properties"));
        if let Ok(core) = Tree::parse(&core.unwrap_or_default()) {
            parsed.title = core.at("title").map(Tree::text);
            parsed.author = core.at("creator").map(Tree::text);
        }
        parsed
    }

    /// What a chart, a diagram or a sheet's drawing shows. A damaged one costs only its own text.
    pub fn embedded(&mut self, one: &Relationship) -> Vec<Block> {
        match one.kind.as_str() {
            "chart" | "chartEx" => {
                let text = self.archive.text(&one.part).ok().flatten();
                charts::read(&text.unwrap_or_default())
            }
            "diagramData" | "drawing" => self.labelled(&one.part, ""),
            "image" => vec![Block::text(crate::inline::figure(""))],
            _ => Vec::new(),
        }
    }

    /// The speaker's notes and the comments of a document, a slide or a sheet.
    pub fn remarks(&mut self, part: &str) -> Vec<Block> {
        let (related, mut blocks) = (self.relationships(part).unwrap_or_default(), Vec::new());
        for (kind, label) in [("notesSlide", "Notes: "), ("comments", "Comment: ")] {
            for one in related.iter().filter(|one| one.kind == kind) {
                blocks.extend(self.labelled(&one.part, label));
            }
        }
        blocks
    }

    fn labelled(&mut self, part: &str, label: &str) -> Vec<Block> {
        let paragraphs = self.paragraphs(part).unwrap_or_default().into_iter();
        paragraphs
            .map(|text| Block::text(format!("{label}{text}")))
            .collect()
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
}
