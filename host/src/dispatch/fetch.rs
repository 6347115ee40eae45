//! The host's `fetch`: a document of any source, in pages.

use super::Dispatcher;
use crate::{
    invoke::{Caller, Failure, Reply},
    registry::View,
    search::Body,
    text,
    wit::Error,
};
use serde_json::{Value, json};

const PAGE_BYTES: usize = 16_000;

impl Dispatcher {
    pub(super) async fn fetch(&self, view: &View<'_>, caller: &Caller, arguments: &Value) -> Reply {
        let id = arguments["id"].as_str().unwrap_or_default();
        let page = arguments["page"].as_u64().unwrap_or(1);
        let plugin = self.owner_of(view, caller, id)?;
        let place = arguments["place"].as_str().map(str::trim);
        let (uri, body) = match self.document(caller, plugin, id).await {
            // A plugin's own resources may hold more than the index does, such as `note://tags`.
            Err(Failure::Error(Error::NotFound(_) | Error::Unsupported(_)))
                if plugin.code.exports.resources =>
            {
                (
                    id.into(),
                    as_document(id, &self.read_in(view, caller, id).await?),
                )
            }
            found => found.map(|body| (plugin.outward(body.uri.clone()), body))?,
        };
        let start = match place.filter(|place| !place.is_empty()) {
            Some(place) => start_of(&body, place)?,
            None => 0,
        };
        let pages = paged(&body.text[start..]);
        let text = pages.get(page as usize - 1).ok_or_else(|| {
            Error::InvalidArgument(format!(
                "The argument `page` is wrong: the last page is {}.",
                pages.len()
            ))
        })?;
        let title = plugin.redacted(body.title);
        let mut reply = json!({
            "id": id, "source": plugin.name(), "title": text::clip(&title, 200), "uri": uri, "url": uri,
            "text": text, "page": page, "pages": pages.len(),
        });
        if let Some(notice) = body.notice {
            reply["notice"] = plugin.redacted(notice).into();
        }
        Ok(reply)
    }
}

/// The result of `resources/read` as a document with no places.
fn as_document(uri: &str, read: &Value) -> Body {
    let contents = read["contents"].as_array().into_iter().flatten();
    let texts = contents.map(|item| item["text"].as_str().unwrap_or("[binary content]"));
    Body {
        title: uri.into(),
        text: texts.collect::<Vec<_>>().join("\n"),
        ..Body::default()
    }
}

/// Where the first section at `place` starts.
fn start_of(body: &Body, place: &str) -> Result<usize, Failure> {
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
    Ok(start)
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
