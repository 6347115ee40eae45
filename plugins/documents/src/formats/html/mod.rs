//! HTML, by htmd, with our own handling of what it would keep as markup or drop.

mod elements;
mod tables;

use htmd::HtmlToMarkdown;
use htmd::node::Node;
use htmd::options::{BulletListMarker, Options};
use quick_xml::Reader;
use quick_xml::events::Event;

use crate::markdown;
use crate::parsed::Parsed;
use crate::unreadable::{Result, Unreadable};
use crate::xml::MAX_DEPTH;
use elements::{
    checkbox, choice, code, contents, drawn_text, embedded, equation, item, link, numbered_list,
    picture, styled,
};
use tables::table;
pub use tables::tables;

/// The elements whose style can strike, hide, raise or lower their text.
const STYLED: [&str; 32] = [
    "s", "del", "strike", "sup", "sub", "span", "font", "div", "p", "section", "article", "aside",
    "b", "strong", "i", "em", "u", "mark", "ins", "a", "small", "label", "ul", "ol", "li", "table",
    "h1", "h2", "h3", "h4", "h5", "h6",
];
const UNSEEN: [&str; 8] = [
    "head", "title", "script", "style", "template", "rt", "rp", "en-crypt",
];
const EMPHASIS: [&str; 7] = ["b", "strong", "i", "em", "u", "mark", "ins"];
const VOID: [&str; 9] = [
    "br", "hr", "img", "input", "meta", "link", "col", "area", "wbr",
];

pub fn read(bytes: &[u8]) -> Result<Parsed> {
    let mut parsed = Parsed::default();
    let html = parsed.decode(bytes, declared_encoding(bytes))?;
    parsed.title = match html.trim_start().starts_with("<?xml") {
        true => Converter::default().write_xhtml(&html, &mut parsed)?,
        false => Converter::default().write(&html, &mut parsed)?,
    };
    Ok(parsed)
}

/// The start of a file, as if it were ASCII whether or not it is UTF-16.
pub fn head(bytes: &[u8]) -> String {
    let ascii = bytes
        .iter()
        .take(4096)
        .filter(|byte| (1..0x80).contains(*byte));
    ascii
        .map(|byte| char::from(byte.to_ascii_lowercase()))
        .collect()
}

/// Whether a file with some other extension is HTML or XML.
pub fn is_markup(bytes: &[u8]) -> bool {
    let head = head(bytes);
    head.trim_start().starts_with('<')
        && [
            "<table",
            "<html",
            "<meta",
            "<style",
            "<!doctype",
            "<div",
            "<?xml",
        ]
        .iter()
        .any(|tag| head.contains(tag))
}

/// What a `charset=` or `encoding=` near the start of HTML or XML names.
pub fn declared_encoding(markup: &[u8]) -> Option<&'static str> {
    let head = String::from_utf8_lossy(&markup[..markup.len().min(4096)]).to_ascii_lowercase();
    let (_, rest) = head
        .split_once("charset=")
        .or_else(|| head.split_once("encoding="))?;
    let label = rest
        .trim_start_matches(['"', '\''])
        .split(['"', '\'', ' ', '>', ';', '/'])
        .next()?;
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    let encoding = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())?;
    Some(if encoding.name().starts_with("UTF-") {
        "UTF-8"
    } else {
        encoding.name()
    })
}

pub struct Converter(HtmlToMarkdown);

impl Default for Converter {
    fn default() -> Self {
        let options = Options {
            bullet_list_marker: BulletListMarker::Dash,
            ul_bullet_spacing: 1,
            ol_number_spacing: 1,
            ..Options::default()
        };
        let builder = HtmlToMarkdown::builder()
            .options(options)
            .scripting_enabled(false)
            .skip_tags(UNSEEN.into())
            .add_handler(EMPHASIS.into(), contents)
            .add_handler(vec!["a"], link)
            .add_handler(vec!["text"], drawn_text)
            .add_handler(vec!["img"], picture)
            .add_handler(vec!["input", "en-todo"], checkbox)
            .add_handler(vec!["code"], code)
            .add_handler(vec!["li"], item)
            .add_handler(vec!["ol"], numbered_list)
            .add_handler(vec!["select"], choice)
            .add_handler(vec!["math"], equation)
            .add_handler(
                vec!["en-media", "video", "audio", "canvas", "iframe", "embed"],
                embedded,
            )
            .add_handler(vec!["table"], table)
            // Last, so that it wraps what the other handlers give.
            .add_handler(STYLED.into(), styled);
        Self(builder.build())
    }
}

impl Converter {
    /// Gives the title.
    pub fn write(&self, html: &str, parsed: &mut Parsed) -> Result<Option<String>> {
        let tree = self.0.html_to_tree(html).map_err(Unreadable::damaged)?;
        let root = tree.root();
        // htmd recurses, and tags that are never closed nest without end.
        if descendants(&root).any(|(_, depth)| depth > MAX_DEPTH) {
            parsed.paragraph(&plain_text(&root));
        } else {
            let markdown = self.0.convert(&tree).map_err(Unreadable::damaged)?;
            markdown::write(&markdown, parsed);
        }
        let head = descendants(&root).take_while(|(node, _)| node.tag_name() != Some("body"));
        let title = head
            .map(|(node, _)| node)
            .find(|node| node.tag_name() == Some("title"));
        Ok(title.and_then(|title| Some(title.first_child()?.text()?.to_string())))
    }

    /// To an HTML parser, `<title/>` or `<a id="x"/>` opens an element that takes in all the rest.
    pub fn write_xhtml(&self, xhtml: &str, parsed: &mut Parsed) -> Result<Option<String>> {
        let (mut reader, mut html, mut copied) = (Reader::from_str(xhtml), String::new(), 0);
        let config = reader.config_mut();
        (
            config.check_end_names,
            config.allow_unmatched_ends,
            config.allow_dangling_amp,
        ) = (false, true, true);
        loop {
            match reader.read_event() {
                Ok(Event::Empty(element)) if !VOID.contains(&element.name().0) => {
                    let end = reader.buffer_position() as usize;
                    html.extend([&xhtml[copied..end], "</", element.name().0, ">"]);
                    copied = end;
                }
                Ok(Event::Eof) | Err(_) => break,
                Ok(_) => {}
            }
        }
        self.write(&(html + &xhtml[copied..]), parsed)
    }
}

/// In the order of the text, each with its depth.
fn descendants<'n>(root: &Node<'n>) -> impl Iterator<Item = (Node<'n>, usize)> {
    let first = root.first_child().map(|child| (child, 1));
    std::iter::successors(first, |(node, depth)| {
        if let Some(child) = node.first_child() {
            return Some((child, depth + 1));
        }
        let (mut node, mut depth) = (node.clone(), *depth);
        while depth > 0 {
            if let Some(sibling) = node.next_sibling() {
                return Some((sibling, depth));
            }
            (node, depth) = (node.parent()?, depth - 1);
        }
        None
    })
}

fn plain_text(root: &Node<'_>) -> String {
    let mut text = String::new();
    for (node, _) in descendants(root) {
        let is_unseen =
            |parent: Node<'_>| parent.tag_name().is_some_and(|tag| UNSEEN.contains(&tag));
        match (node.text(), node.tag_name()) {
            (Some(own), _) if !node.parent().is_some_and(is_unseen) => text += &own,
            (_, Some("p" | "div" | "br" | "li" | "tr" | "td")) if !text.ends_with('\n') => {
                text.push('\n')
            }
            _ => {}
        }
    }
    text
}
