//! From undoc's model to ours.

use notedock_text::one_line;
use undoc::model::RevisionType;
use undoc::{ListType, Paragraph, Section, Table};

use crate::blocks::{self, Block, Role};
use crate::parsed::Parsed;
use crate::table::Cell;

/// Without a slide's notes, which undoc finds by the slide's number, and so often gives to another.
pub fn write(section: Section, parsed: &mut Parsed) {
    let margin = |paragraphs: Option<Vec<Paragraph>>, parsed: &mut Parsed| {
        let mut texts: Vec<_> = paragraphs.iter().flatten().map(text).collect();
        texts.dedup();
        texts.iter().for_each(|text| parsed.paragraph(text));
    };
    margin(section.header, parsed);
    for block in section.content {
        match block {
            undoc::Block::Paragraph(own) => blocks::write(vec![paragraph(&own)], parsed),
            undoc::Block::Table(own) => blocks::write(table(own), parsed),
            undoc::Block::Note { label, content } => {
                parsed.footnote(
                    &label,
                    &content.iter().map(text).collect::<Vec<_>>().join(" "),
                );
            }
            undoc::Block::Image { alt_text, .. } => parsed.paragraph(&picture(alt_text.as_deref())),
            undoc::Block::PageBreak | undoc::Block::SectionBreak => {}
        }
    }
    margin(section.footer, parsed);
}

fn paragraph(paragraph: &Paragraph) -> Block {
    let role = match (paragraph.heading.level(), &paragraph.list_info) {
        (level @ 1.., _) => Role::Heading(level.into()),
        (_, Some(list)) if list.list_type != ListType::None => Role::Item {
            depth: list.level.into(),
            number: (list.list_type == ListType::Numbered).then(|| list.number.unwrap_or(1)),
        },
        _ => Role::Text,
    };
    Block::Paragraph(role, text(paragraph))
}

/// The addresses of its links come last, so that they split no phrase.
fn text(paragraph: &Paragraph) -> String {
    let (mut text, mut targets) = (String::new(), Vec::new());
    let runs = paragraph.runs.iter();
    for run in runs.filter(|run| run.revision != RevisionType::Deleted) {
        text += &run.text;
        text.extend(run.note.as_ref().map(|label| format!("[^{label}]")));
        text.extend((run.line_break || run.page_break).then_some('\n'));
        targets.extend(
            run.hyperlink
                .as_ref()
                .filter(|target| target.starts_with("http")),
        );
    }
    targets.dedup();
    targets.retain(|target| !text.contains(target.trim_end_matches('/')));
    text.extend(targets.iter().map(|target| format!(" <{target}>")));
    for image in &paragraph.images {
        text += &picture(image.alt_text.as_deref());
    }
    text
}

fn picture(description: Option<&str>) -> String {
    match one_line(description.unwrap_or_default()) {
        description if description.is_empty() => description,
        description => format!(" ![{description}]"),
    }
}

/// Its caption, and itself.
fn table(own: Table) -> Vec<Block> {
    let cell = |cell: undoc::Cell| {
        let nested = cell.nested_tables.into_iter().flat_map(table);
        Cell {
            content: cell.content.iter().map(paragraph).chain(nested).collect(),
            columns: cell.col_span as usize,
            rows: cell.row_span as usize,
        }
    };
    let rows = own
        .rows
        .into_iter()
        .map(|row| row.cells.into_iter().map(cell).collect());
    let caption = own
        .caption
        .map(|caption| Block::Paragraph(Role::Text, caption));
    caption
        .into_iter()
        .chain([Block::Table(rows.collect())])
        .collect()
}
