//! HTML's tables, which hold data or lay out a page.

use htmd::Element;
use htmd::element_handler::{Context, HandlerResult, Handlers};
use htmd::node::Node;
use notedock_text::one_line;

use super::elements::marked;
use super::{Converter, descendants, plain_text};
use crate::table::{self, Cell};
use crate::unreadable::{Result, Unreadable};
use crate::xml::MAX_DEPTH;

/// The rows of a table, without those of the tables in it.
fn rows<'n>(table: &Node<'n>) -> Vec<Vec<Cell<Node<'n>>>> {
    let mut rows = Vec::<Vec<Cell<Node<'n>>>>::new();
    for (node, _) in descendants(table).filter(|(_, depth)| *depth <= 3) {
        let span = |name| {
            node.attr(name)
                .and_then(|count| count.parse().ok())
                .unwrap_or(1)
        };
        let (columns, height) = (span("colspan"), span("rowspan"));
        match (node.tag_name(), rows.last_mut()) {
            (Some("tr"), _) => rows.push(Vec::new()),
            (Some("td" | "th"), Some(row)) => row.push(Cell {
                content: node,
                columns,
                rows: height,
            }),
            _ => {}
        }
    }
    rows
}

fn contains(node: &Node<'_>, tags: &[&str]) -> bool {
    descendants(node).any(|(node, _)| node.tag_name().is_some_and(|tag| tags.contains(&tag)))
}

/// A table lays out a page if it holds headings, or holds tables and has few plain rows of its own.
fn is_layout(table: &Node<'_>, rows: &[Vec<Cell<Node<'_>>>]) -> bool {
    let is_plain = |cell: &&Cell<Node<'_>>| {
        !contains(&cell.content, &["table"]) && !plain_text(&cell.content).trim().is_empty()
    };
    table
        .attr("role")
        .is_some_and(|role| role == "presentation")
        || contains(table, &["h1", "h2", "h3", "pre"])
        || contains(table, &["table"])
            && rows
                .iter()
                .filter(|row| row.iter().filter(is_plain).count() >= 2)
                .count()
                < 2
}

/// htmd keeps only tables with a header. An inner table follows the outer one.
pub fn table(handlers: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    let content = |node: &Node<'_>| {
        let text = marked(node, handlers.walk_children_content(node, Context::BLOCK));
        node.parent()
            .filter(|row| row.tag_name() == Some("tr"))
            .into_iter()
            .fold(text, |text, row| marked(&row, text))
    };
    let (mut text, mut inner, rows) = (String::from("\n\n"), String::new(), rows(element.node));
    let parts = descendants(element.node)
        .filter(|(node, depth)| *depth == 1 && node.tag_name() == Some("caption"));
    parts.for_each(|(caption, _)| text.extend([content(&caption).trim(), "\n\n"]));
    if is_layout(element.node, &rows) {
        rows.iter()
            .flatten()
            .for_each(|cell| text.extend([content(&cell.content).trim(), "\n\n"]));
        return Some(text.into());
    }
    let mut own = |node: Node<'_>| {
        let text = content(&node);
        let parts = text.split("\n\n").map(|part| {
            match part.trim_start().starts_with('|') && contains(&node, &["table"]) {
                true => {
                    inner.extend(["[nested table]\n\n", part.trim(), "\n\n"]);
                    "[nested table]"
                }
                false => part,
            }
        });
        Vec::from_iter(parts).join(" ")
    };
    let rows = rows
        .into_iter()
        .map(|row| row.into_iter().map(|cell| cell.map(&mut own)).collect());
    Some((text + &table::markdown(&table::unmerge(rows.collect())) + "\n" + &inner).into())
}

/// The plain text of the tables that hold data.
pub fn tables(html: &str) -> Result<Vec<Vec<Vec<Cell>>>> {
    let tree = Converter::default()
        .0
        .html_to_tree(html)
        .map_err(Unreadable::damaged)?;
    let root = tree.root();
    let all = descendants(&root)
        .filter(|(node, depth)| *depth < MAX_DEPTH && node.tag_name() == Some("table"));
    let data = all
        .map(|(node, _)| (rows(&node), node))
        .filter(|(rows, node)| !is_layout(node, rows));
    let plain = |row: Vec<Cell<Node<'_>>>| {
        row.into_iter()
            .map(|cell| cell.map(|node| one_line(&plain_text(&node))))
            .collect()
    };
    Ok(data
        .map(|(rows, _)| rows.into_iter().map(plain).collect())
        .collect())
}
