//! The elements that htmd would keep as markup, drop, or read without a part of their meaning.

use htmd::Element;
use htmd::element_handler::{HandlerResult, Handlers};
use htmd::node::Node;
use notedock_text::one_line;

use super::{descendants, plain_text};
use crate::inline::{self, placeholder};
use crate::numbering::Numerals;
use crate::symbols::{SymbolFont, in_font};

pub fn contents(handlers: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    Some(handlers.walk_children(element.node, element.context))
}

/// Only a link that stands alone keeps its address, which would split a sentence's phrases. Those
/// within a site or a book lead nowhere from here.
pub fn link(handlers: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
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
pub fn code(handlers: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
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
pub fn drawn_text(handlers: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    Some((handlers.walk_children_content(element.node, element.context) + " ").into())
}

pub fn styled(handlers: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    let mut result = match element.tag {
        "s" | "del" | "strike" | "sup" | "sub" | "font" | "small" | "label" => {
            handlers.walk_children(element.node, element.context)
        }
        _ => handlers.fallback(element)?,
    };
    result.content = marked(element.node, result.content);
    Some(result)
}

/// An element's Markdown, with the marks for its own tag and inline style.
pub fn marked(node: &Node<'_>, mut text: String) -> String {
    let (tag, style) = (node.tag_name().unwrap_or_default(), node.attr("style"));
    let style = style
        .map(|style| style.replace(' ', "").to_lowercase())
        .unwrap_or_default();
    let edge = |node: Option<Node<'_>>, is_last: bool| {
        let text = node?.text()?.to_string();
        if is_last {
            text.chars().next_back()
        } else {
            text.chars().next()
        }
    };
    let family = style.split_once("font-family:").map(|(_, rest)| {
        rest.split([';', ','])
            .next()
            .unwrap_or_default()
            .replace('"', "")
    });
    let font = family
        .or(node.attr("face").map(|face| face.to_string()))
        .and_then(|name| SymbolFont::named(&name));
    if font.is_some()
        && node
            .first_child()
            .is_some_and(|child| child.text().is_some() && child.next_sibling().is_none())
    {
        text = in_font(&plain_text(node).replace('\u{a0}', " "), font).into();
    }
    if tag == "sup" || style.contains("vertical-align:super") {
        text = inline::superscript(
            &text.replace("\\[", "["),
            edge(node.prev_sibling(), true),
            edge(node.next_sibling(), false),
        );
    } else if tag == "sub" || style.contains("vertical-align:sub") {
        text = inline::subscript(&text, edge(node.next_sibling(), false));
    }
    if matches!(tag, "s" | "del" | "strike") || style.contains("line-through") {
        text = each_line(&text.replace("~~", ""), inline::struck);
    }
    let is_hidden = ["display:none", "visibility:hidden", "mso-hide:all"]
        .iter()
        .any(|rule| style.contains(rule));
    if is_hidden || node.attr("hidden").is_some() {
        text = each_line(&text, inline::hidden);
    }
    text
}

/// Marks the text of each line, and leaves the signs of headings, lists and tables as they are.
fn each_line(markdown: &str, mark: fn(&str) -> String) -> String {
    let line = |line: &str| {
        if line.starts_with("| ---") || line.starts_with("```") {
            return line.into();
        } else if line.starts_with('|') {
            return Vec::from_iter(line.split('|').map(mark)).join("|");
        }
        let text = line.trim_start_matches(['#', ' ']);
        let text = text.strip_prefix("- ").unwrap_or(text);
        format!("{}{}", &line[..line.len() - text.len()], mark(text))
    };
    markdown.split_inclusive('\n').map(line).collect()
}

/// htmd counts every list in digits.
pub fn numbered_list(handlers: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    let mut list = handlers.fallback(element)?;
    let style = element
        .node
        .attr("style")
        .map(|style| style.to_string())
        .unwrap_or_default();
    let kinds = [
        ("a", "lower-alpha", Numerals::LOWER),
        ("A", "upper-alpha", Numerals::UPPER),
        ("i", "lower-roman", Numerals::LOWER_ROMAN),
        ("I", "upper-roman", Numerals::UPPER_ROMAN),
        ("가", "hangul", Numerals::SYLLABLES),
    ];
    let is_own = |(kind, name, _): &(&str, &str, _)| {
        style.contains(name) || element.node.attr("type").is_some_and(|own| own == *kind)
    };
    if let Some((.., numerals)) = kinds.into_iter().find(is_own) {
        let renumbered = |line: &str| {
            let (number, text) = line.split_once(". ")?;
            Some(format!("{}. {text}", numerals.write(number.parse().ok()?)))
        };
        let lines = list.content.split_inclusive('\n');
        list.content = lines
            .map(|line| renumbered(line).unwrap_or_else(|| line.into()))
            .collect();
    }
    Some(list)
}

/// A drop-down list shows only what is chosen.
pub fn choice(_: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    let options = || {
        descendants(element.node)
            .map(|(node, _)| node)
            .filter(|node| node.tag_name() == Some("option"))
    };
    let chosen = options()
        .find(|option| option.attr("selected").is_some())
        .or_else(|| options().next())?;
    Some(format!(" {} ", plain_text(&chosen)).into())
}

pub fn equation(_: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    let mut inner = descendants(element.node).map(|(node, _)| node);
    let source = inner
        .find(|node| node.tag_name() == Some("annotation"))
        .map(|node| plain_text(&node));
    let source = source.or(element.node.attr("alttext").map(|text| text.to_string()));
    Some(placeholder("equation", &source.unwrap_or_default()).into())
}

pub fn embedded(_: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    let is_picture = element.tag == "canvas"
        || element
            .node
            .attr("type")
            .is_some_and(|kind| kind.starts_with("image"));
    Some(
        placeholder(
            if is_picture {
                "figure"
            } else {
                "embedded object"
            },
            "",
        )
        .into(),
    )
}

/// A picture with an empty description, or of a few pixels, only decorates.
pub fn picture(_: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    let is_tiny = |side| {
        element
            .node
            .attr(side)
            .is_some_and(|size| size.parse().is_ok_and(|size: u32| size <= 32))
    };
    match element
        .node
        .attr("alt")
        .map(|description| one_line(&description))
    {
        Some(description) if description.is_empty() => None,
        None if is_tiny("width") || is_tiny("height") => None,
        description => Some(inline::figure(&description.unwrap_or_default()).into()),
    }
}

pub fn checkbox(_: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    if element.tag == "input"
        && element
            .node
            .attr("type")
            .is_none_or(|kind| matches!(&*kind, "text" | "number" | "date"))
    {
        return Some(format!(" {} ", element.node.attr("value")?).into());
    }
    let node = element.node;
    let is_box = element.tag == "en-todo"
        || node
            .attr("type")
            .is_some_and(|kind| kind == "checkbox" || kind == "radio");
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
pub fn item(handlers: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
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
