//! A chart, as its title and a table of the values that it last showed.

use std::collections::BTreeMap;

use crate::blocks::Block;
use crate::formats::sheets::NumberFormat;
use crate::inline::placeholder;
use crate::xml::Tree;

pub fn read(part: &str) -> Vec<Block> {
    let Ok(chart) = Tree::parse(part) else {
        return vec![Block::text(placeholder("chart", ""))];
    };
    let titles = chart.descendants("title").into_iter().map(|title| {
        let parts = [title.descendants("t"), title.descendants("v")].concat();
        parts.into_iter().map(Tree::text).collect::<String>()
    });
    let titles = Vec::from_iter(titles.filter(|title| !title.trim().is_empty()));
    let mut blocks = vec![Block::text(placeholder("chart", &titles.join("; ")))];
    let all = chart.descendants("ser");
    let labels = |series: &Tree<'_>| points(series.at("cat").or(series.at("xVal")));
    // Series share a table for as long as they have the same labels.
    for group in all.chunk_by(|a, b| labels(a) == labels(b)) {
        let names = group.iter().map(|series| {
            let name = series.at("tx").and_then(|name| name.find("v"));
            name.map(Tree::text).unwrap_or_default()
        });
        let mut header = Vec::from_iter([String::new()].into_iter().chain(names));
        header[0] = "Category".into();
        let mut rows = BTreeMap::<usize, Vec<String>>::new();
        let values = group
            .iter()
            .map(|series| points(series.at("val").or(series.at("yVal"))));
        for (column, points) in [labels(group[0])].into_iter().chain(values).enumerate() {
            for (index, text) in points {
                rows.entry(index)
                    .or_insert_with(|| vec![String::new(); header.len()])[column] = text;
            }
        }
        if !rows.is_empty() {
            blocks.push(Block::grid(
                [header].into_iter().chain(rows.into_values()).collect(),
            ));
        }
    }
    blocks
}

/// By their index. A label with several levels has the outer ones first.
fn points(data: Option<&Tree<'_>>) -> BTreeMap<usize, String> {
    let mut points = BTreeMap::<usize, String>::new();
    let Some(data) = data else { return points };
    let format = data
        .find("formatCode")
        .map(|code| NumberFormat::parse(&code.text()));
    for point in data.descendants("pt") {
        let mut text = point.text().trim().to_owned();
        if let (Some(format), Ok(number)) = (&format, text.parse()) {
            text = format.show(number, false);
        }
        let label = points.entry(point.number("idx").unwrap_or(0)).or_default();
        *label = format!("{text} {label}").trim().into();
    }
    points
}
