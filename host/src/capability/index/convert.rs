//! Between the WIT's records and the search engine's.

use crate::{
    links::is_on_the_web,
    search,
    text::{self, periods::Kind},
    wit::{Error, documents, index},
};
use serde_json::{Map, Value, json};

const LONGEST_NOTICE: usize = 500;
const LONGEST_URL: usize = 2000;

/// The fields of a reply that have a value.
fn present<const N: usize>(fields: [(&str, Value); N]) -> Map<String, Value> {
    let fields = fields.into_iter().filter(|(_, value)| !value.is_null());
    fields.map(|(name, value)| (name.into(), value)).collect()
}

/// The fields that a reply has only when they are so.
pub fn remarks(results: &search::Results) -> Map<String, Value> {
    let dates = results.dates.iter().map(|(typed, period)| {
        present([
            ("text", typed.as_str().into()),
            ("since", period.first.to_string().into()),
            ("until", period.last.to_string().into()),
            (
                "anyYear",
                (period.kind == Kind::AnyYear).then_some(true).into(),
            ),
        ])
    });
    present([
        ("corrected", results.corrected.clone().into()),
        ("weak", results.is_weak.then_some(true).into()),
        (
            "dates",
            (!results.dates.is_empty())
                .then(|| Value::from_iter(dates))
                .into(),
        ),
    ])
}

/// What a hit has beside its document and its first passage, in every tool.
pub fn hit_details(hit: &search::Hit, link: Option<String>) -> Map<String, Value> {
    let passage = |passage: &search::Excerpt| {
        present([
            ("snippet", passage.snippet.as_str().into()),
            ("line", passage.line.into()),
            ("heading", passage.heading.clone().into()),
            ("place", passage.place.clone().into()),
            ("date", passage.day.map(|day| day.to_string()).into()),
            (
                "score",
                ((f64::from(passage.score) * 1000.0).round() / 1000.0).into(),
            ),
        ])
    };
    present([
        ("date", hit.day.map(|day| day.to_string()).into()),
        ("link", link.into()),
        ("matched", json!(hit.matched)),
        ("matches", hit.matches.into()),
        ("passages", hit.passages.iter().map(passage).collect()),
    ])
}

/// The order that the arguments `sort` and `date_by` ask for.
pub fn sort(sort: Option<&str>, by: Option<search::DateBy>) -> Result<Option<search::Sort>, Error> {
    match sort.map(str::trim) {
        None | Some("") => Ok(None),
        Some(sort @ ("date" | "-date")) => Ok(Some(search::Sort {
            newest_first: sort == "-date",
            by,
        })),
        Some(_) => Err(Error::InvalidArgument(
            "`sort` must be date, or -date for the newest first".into(),
        )),
    }
}

/// The `notice` and the `url` in a document's `extra`.
fn read_extra(extra: &str) -> (Option<String>, Option<String>) {
    #[derive(Default, serde::Deserialize)]
    struct Extra {
        notice: Option<String>,
        url: Option<String>,
    }
    let Extra { notice, url } = serde_json::from_str(extra).unwrap_or_default();
    let notice = notice.map(|notice| text::clip(&text::one_line(&notice), LONGEST_NOTICE).into());
    // A person clicks on it, so it may not start a program as other schemes can.
    let url = url
        .and_then(|url| url::Url::parse(&url).ok())
        .map(String::from);
    (
        notice,
        url.filter(|url| url.len() <= LONGEST_URL && is_on_the_web(url)),
    )
}

pub fn milliseconds(nanoseconds: i64) -> i64 {
    nanoseconds.div_euclid(1_000_000)
}

impl From<search::Error> for Error {
    fn from(error: search::Error) -> Self {
        match error {
            search::Error::Invalid(why) => Self::InvalidArgument(why),
            search::Error::Full => Self::TooLarge(format!("{error} (limits.cache_size)")),
            other => Self::Other(other.to_string()),
        }
    }
}

impl From<documents::Document> for search::Document {
    fn from(given: documents::Document) -> Self {
        let mut body = search::Body {
            uri: given.uri,
            title: given.title,
            ..Default::default()
        };
        body.text.reserve(
            given
                .sections
                .iter()
                .map(|section| section.text.len() + 1)
                .sum(),
        );
        for section in given.sections {
            body.push_section(section.heading, section.place, &section.text);
        }
        let mut details = search::Details::default();
        if let Some(given) = given.details {
            let task = |documents::Task {
                            line,
                            text,
                            done,
                            due,
                        }| search::Task {
                line,
                text,
                done,
                due,
            };
            body.tasks = given.tasks.into_iter().map(task).collect();
            body.front_matter_lines = given.front_matter_lines;
            (body.notice, body.url) = given.extra.as_deref().map(read_extra).unwrap_or_default();
            details = search::Details {
                title_kind: match given.title_kind {
                    documents::TitleKind::Name => search::TitleKind::Name,
                    documents::TitleKind::FirstLine => search::TitleKind::FirstLine,
                    documents::TitleKind::Excerpt => search::TitleKind::Excerpt,
                },
                aliases: given.aliases,
                links: given.links,
                keys: given
                    .keys
                    .into_iter()
                    .map(|key| (key.kind, key.value))
                    .collect(),
                modified_ms: None,
                created_ms: given.created_ms,
                unsearchable: given.unsearchable,
                warning: given.warning,
                extra: given.extra,
            };
        }
        details.modified_ms = given.modified_ms;
        Self {
            body,
            tags: given.tags,
            fields: given.fields,
            details,
        }
    }
}

impl From<search::Document> for documents::Document {
    fn from(
        search::Document {
            body,
            tags,
            fields,
            details,
        }: search::Document,
    ) -> Self {
        let sections = body
            .section_ranges()
            .map(|(section, range)| documents::Section {
                heading: section.heading.clone(),
                place: section.place.clone(),
                text: body.text[range].into(),
            });
        let key = |(kind, value)| documents::Key { kind, value };
        Self {
            sections: sections.collect(),
            uri: body.uri,
            title: body.title,
            modified_ms: details.modified_ms,
            tags,
            fields,
            details: Some(documents::Details {
                title_kind: match details.title_kind {
                    search::TitleKind::Name => documents::TitleKind::Name,
                    search::TitleKind::FirstLine => documents::TitleKind::FirstLine,
                    search::TitleKind::Excerpt => documents::TitleKind::Excerpt,
                },
                aliases: details.aliases,
                links: details.links,
                tasks: body.tasks.into_iter().map(Into::into).collect(),
                keys: details.keys.into_iter().map(key).collect(),
                created_ms: details.created_ms,
                front_matter_lines: body.front_matter_lines,
                unsearchable: details.unsearchable,
                warning: details.warning,
                extra: details.extra,
            }),
        }
    }
}

impl From<search::Task> for documents::Task {
    fn from(task: search::Task) -> Self {
        Self {
            line: task.line,
            text: task.text,
            done: task.done,
            due: task.due,
        }
    }
}

impl From<(String, usize)> for index::ValueCount {
    fn from((value, documents): (String, usize)) -> Self {
        Self {
            value,
            documents: documents as u32,
        }
    }
}

impl From<index::Facet> for search::Facet {
    fn from(facet: index::Facet) -> Self {
        match facet {
            index::Facet::Tag => Self::Tag,
            index::Facet::Link => Self::Link,
            index::Facet::FieldName => Self::FieldName,
            index::Facet::Field(name) => Self::Field(name),
            index::Facet::Key(kind) => Self::Key(kind),
        }
    }
}

impl From<index::Filter> for search::Filter {
    fn from(filter: index::Filter) -> Self {
        let condition = |condition: index::Condition| search::Condition {
            facet: condition.facet.into(),
            values: match condition.values {
                index::Values::OneOf(all) => search::Values::OneOf(all),
                index::Values::StartingWith(start) => search::Values::StartingWith(start),
                index::Values::Within(range) => search::Values::Within(range.start..range.end),
            },
        };
        let (from, before) = (filter.modified_from_ms, filter.modified_before_ms);
        let time =
            |ms: Option<i64>, otherwise| ms.map_or(otherwise, |ms| ms.saturating_mul(1_000_000));
        Self {
            conditions: filter.conditions.into_iter().map(condition).collect(),
            tag: filter.tag,
            modified: from
                .or(before)
                .map(|_| time(from, i64::MIN)..time(before, i64::MAX)),
        }
    }
}

impl From<index::Order> for search::Order {
    fn from(order: index::Order) -> Self {
        Self {
            facet: order.facet.into(),
            descending: order.descending,
        }
    }
}

impl From<(search::Entry, String)> for index::Entry {
    fn from((entry, cursor): (search::Entry, String)) -> Self {
        Self {
            id: entry.id,
            uri: entry.uri,
            title: entry.title,
            modified_ms: milliseconds(entry.modified),
            cursor,
        }
    }
}

pub fn hit(mut hit: search::Hit, link: Option<String>) -> index::Hit {
    let (extra, first) = (hit_details(&hit, link), hit.passages.swap_remove(0));
    index::Hit {
        id: hit.entry.id,
        uri: hit.entry.uri,
        title: hit.entry.title,
        modified_ms: milliseconds(hit.entry.modified),
        score: first.score,
        snippet: first.snippet,
        line: first.line as u32,
        heading: first.heading,
        place: first.place,
        extra: Some(Value::from(extra).to_string()),
    }
}
