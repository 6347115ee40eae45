//! The host's `fetch`: a document of any source, in pages.

use super::{Dispatcher, documents::ask_engine};
use crate::{
    invoke::{Caller, Failure, Reply},
    registry::{Plugin, View},
    search::Body,
    text,
    wit::Error,
};
use serde_json::{Value, json};
use std::time::Duration;

const PAGE_BYTES: usize = 16_000;
const TITLE_TIME: Duration = Duration::from_secs(1);

impl Dispatcher {
    pub(super) async fn fetch(&self, view: &View<'_>, caller: &Caller, arguments: &Value) -> Reply {
        let id = arguments["id"].as_str().unwrap_or_default();
        let page = arguments["page"].as_u64().unwrap_or(1);
        let plugin = self.owner_of(view, caller, id)?;
        let (title, whole) = match arguments["place"]
            .as_str()
            .filter(|place| !place.trim().is_empty())
        {
            Some(place) => {
                let (title, body) = self.document(caller, plugin, id).await?;
                (Some(title), text_from(body, place.trim())?)
            }
            // With no copy as a resource, which the limit on a result's size could refuse.
            None if !plugin.code.exports.resources => {
                let (title, body) = self.document(caller, plugin, id).await?;
                (Some(title), body.text)
            }
            None => {
                let read = self.read_in(view, caller, id).await?;
                let contents = read["contents"].as_array().into_iter().flatten();
                let texts =
                    contents.map(|item| item["text"].as_str().unwrap_or("[binary content]"));
                let text = texts.collect::<Vec<_>>().join("\n");
                (self.title(caller, plugin, id).await, text)
            }
        };
        let pages = paged(&whole);
        let text = pages.get(page as usize - 1).ok_or_else(|| {
            Error::InvalidArgument(format!(
                "The argument `page` is wrong: the last page is {}.",
                pages.len()
            ))
        })?;
        let title = title.map_or(id.into(), |title| {
            text::clip(&plugin.redacted(title), 200).into_owned()
        });
        Ok(json!({
            "id": id, "source": plugin.name(), "title": title, "uri": id, "url": id,
            "text": text, "page": page, "pages": pages.len(),
        }))
    }

    /// As a hit has it. None if the host's index does not have the document, or is not ready soon.
    async fn title(&self, caller: &Caller, plugin: &Plugin, uri: &str) -> Option<String> {
        let (source, own) = (self.index(caller, plugin)?, plugin.inward(uri));
        let indexed = tokio::time::timeout(TITLE_TIME, source.current())
            .await
            .ok()?
            .ok()?;
        let (entry, _) = ask_engine(vec![indexed], move |corpus| corpus.get(&own))
            .await
            .ok()??;
        Some(entry.title)
    }
}

/// A document's text from the first section that is at `place`.
fn text_from(mut body: Body, place: &str) -> Result<String, Failure> {
    let mut places = body
        .sections
        .iter()
        .filter_map(|one| Some((one.place.as_deref()?, one.start)));
    let known = match (places.clone().next(), places.clone().next_back()) {
        (Some((first, _)), Some((last, _))) => format!(
            "They go from `{}` to `{}`",
            text::clip(first, 100),
            text::clip(last, 100)
        ),
        _ => "It has none".into(),
    };
    // A hit shows only the start of a long name.
    let is_named = |name: &str| {
        name.eq_ignore_ascii_case(place)
            || place
                .strip_suffix('…')
                .is_some_and(|start| name.starts_with(start))
    };
    let (_, start) = places.find(|(name, _)| is_named(name)).ok_or_else(|| {
        Error::InvalidArgument(format!(
            "The argument `place` is wrong: the document has no such place. {known}."
        ))
    })?;
    Ok(body.text.split_off(start))
}

/// Splits text into pages, after a line where one ends in the page's second half.
fn paged(mut text: &str) -> Vec<&str> {
    let mut pages = vec![];
    while text.len() > PAGE_BYTES {
        let most = text.floor_char_boundary(PAGE_BYTES);
        let (page, rest) = text.split_at(
            text[..most]
                .rfind('\n')
                .filter(|end| *end > most / 2)
                .map_or(most, |end| end + 1),
        );
        pages.push(page);
        text = rest;
    }
    pages.push(text);
    pages
}
