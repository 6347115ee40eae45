//! HTML, by htmd, with our own handling of what it would keep as markup or drop.

use htmd::element_handler::{Context, HandlerResult, Handlers};
use htmd::node::Node;
use htmd::options::{BulletListMarker, Options};
use htmd::{Element, HtmlToMarkdown};
use notedock_text::one_line;
use quick_xml::Reader;
use quick_xml::events::Event;

use crate::markdown;
use crate::parsed::Parsed;
use crate::table::{self, Cell};
use crate::unreadable::{Result, Unreadable};

/// htmd recurses, and tags that are never closed nest without end.
const MAX_DEPTH: usize = 200;
const UNSEEN: [&str; 8] = [
    "head", "title", "script", "style", "template", "rt", "rp", "en-crypt",
];
const EMPHASIS: [&str; 9] = ["b", "strong", "i", "em", "u", "mark", "ins", "sub", "sup"];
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
            .add_handler(vec!["table"], table);
        Self(builder.build())
    }
}

impl Converter {
    /// Gives the title.
    fn write(&self, html: &str, parsed: &mut Parsed) -> Result<Option<String>> {
        let tree = self.0.html_to_tree(html).map_err(Unreadable::damaged)?;
        let root = tree.root();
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

fn contents(handlers: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    Some(handlers.walk_children(element.node, element.context))
}

/// Only a link that stands alone keeps its address, which would split a sentence's phrases. Those
/// within a site or a book lead nowhere from here.
fn link(handlers: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    let (node, label) = (
        element.node,
        handlers.walk_children_content(element.node, element.context),
    );
    let has_words = |node: Node<'_>| node.text().is_some_and(|text| !text.trim().is_empty());
    let stands_alone = ![node.prev_sibling(), node.next_sibling()]
        .into_iter()
        .flatten()
        .any(has_words);
    let is_plain = !label.is_empty() && !label.contains('\n') && label.trim() == label;
    Some(match node.attr("href") {
        Some(target) if target.starts_with("http") && stands_alone && is_plain => {
            format!("[{label}]({target})").into()
        }
        _ => label.into(),
    })
}

/// htmd would write a fence on one line with whatever else is in its `pre`, such as a button to copy
/// it. That fence would never close, and the rest of the page would be code.
fn code(handlers: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    let (node, mut code) = (element.node, handlers.fallback(element)?);
    let is_block = node
        .parent()
        .is_some_and(|parent| parent.tag_name() == Some("pre"));
    if is_block && (node.prev_sibling().is_some() || node.next_sibling().is_some()) {
        code.content = format!("\n\n{}\n\n", code.content);
    }
    Some(code)
}

/// A line of an SVG picture.
fn drawn_text(handlers: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    Some((handlers.walk_children_content(element.node, element.context) + " ").into())
}

fn picture(_: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    let description = one_line(&element.node.attr("alt")?);
    (!description.is_empty()).then(|| format!("![{description}]").into())
}

fn checkbox(_: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    let node = element.node;
    let is_box =
        element.tag == "en-todo" || node.attr("type").is_some_and(|kind| kind == "checkbox");
    let is_checked = node.attr("checked").is_some_and(|value| value != "false");
    let mark = if is_checked { "[x] " } else { "[ ] " };
    // Evernote writes a task as a line that starts with a box, and Markdown as an item of a list.
    let mut above = std::iter::successors(node.parent(), Node::parent);
    let needs_item = element.tag == "en-todo"
        && !above.any(|node| matches!(node.tag_name(), Some("li" | "td" | "th")));
    is_box.then(|| {
        if needs_item {
            format!("\n- {mark}")
        } else {
            mark.into()
        }
        .into()
    })
}

/// Evernote keeps the state of a checklist's item in its style.
fn item(handlers: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    let mut item = handlers.fallback(element)?;
    let style = element
        .node
        .attr("style")
        .map(|style| style.replace(' ', ""));
    if let Some((_, state)) = style
        .as_deref()
        .and_then(|style| style.split_once("--en-checked:"))
    {
        let mark = if state.starts_with("true") {
            "- [x] "
        } else {
            "- [ ] "
        };
        item.content = item.content.replacen("- ", mark, 1);
    }
    Some(item)
}

/// htmd keeps only tables with a header. One that holds headings or tables lays out a page.
fn table(handlers: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    let is_layout = descendants(element.node)
        .any(|(node, _)| matches!(node.tag_name(), Some("table" | "h1" | "h2" | "h3" | "pre")));
    let (mut text, mut rows) = (String::from("\n\n"), Vec::<Vec<Cell>>::new());
    let parts = descendants(element.node).filter(|(_, depth)| *depth <= 3);
    for (node, _) in parts {
        let span = |name| {
            node.attr(name)
                .and_then(|count| count.parse().ok())
                .unwrap_or(1)
        };
        let content = || handlers.walk_children_content(&node, Context::BLOCK);
        match (node.tag_name(), rows.last_mut()) {
            (Some("tr"), _) => rows.push(Vec::new()),
            (Some("td" | "th"), Some(row)) if !is_layout => row.push(Cell {
                content: content(),
                columns: span("colspan"),
                rows: span("rowspan"),
            }),
            (Some("td" | "th" | "caption"), _) => text.extend([content().trim(), "\n\n"]),
            _ => {}
        }
    }
    Some((text + &table::markdown(&table::unmerge(rows)) + "\n").into())
}
