//! Between the WIT's records and the search engine's.

use crate::{
    search, text,
    wit::{Error, documents, index},
};
use serde_json::{Map, Value, json};

const LONGEST_NOTICE: usize = 500;

/// The fields that a reply has only when they are so.
pub fn remarks(results: &search::Results) -> Map<String, Value> {
    let corrected = results
        .corrected
        .clone()
        .map(|query| ("corrected".into(), query.into()));
    corrected
        .into_iter()
        .chain(results.is_weak.then(|| ("weak".into(), true.into())))
        .collect()
}

/// The `notice` in a document's `extra`.
fn notice_in(extra: &str) -> Option<String> {
    #[derive(serde::Deserialize)]
    struct Extra {
        notice: Option<String>,
    }
    let notice = serde_json::from_str::<Extra>(extra).ok()?.notice?;
    Some(text::clip(&text::one_line(&notice), LONGEST_NOTICE).into())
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
            body.notice = given.extra.as_deref().and_then(notice_in);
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

impl From<search::Results> for index::Results {
    fn from(results: search::Results) -> Self {
        let hit = |hit: search::Hit| index::Hit {
            id: hit.entry.id,
            uri: hit.entry.uri,
            title: hit.entry.title,
            modified_ms: milliseconds(hit.entry.modified),
            score: hit.score,
            snippet: hit.snippet,
            line: hit.line as u32,
            heading: hit.heading,
            place: hit.place,
            extra: Some(json!({"matched": hit.matched}).to_string()),
        };
        let extra = remarks(&results);
        Self {
            total: results.total as u32,
            hits: results.hits.into_iter().map(hit).collect(),
            partial: results.is_partial,
            notices: results.notices,
            extra: (!extra.is_empty()).then(|| Value::from(extra).to_string()),
        }
    }
}
