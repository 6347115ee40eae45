//! The host's `fetch`: a document of any source, in pages.

use super::{Dispatcher, excerpt, ids::Named};
use crate::{
    invoke::{Caller, Failure, Reply},
    links::{Links, is_on_the_web},
    registry::{Plugin, View},
    search::{Body, Entry},
    text::{self, shared::line_at},
    wit::{Error, types::Media},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

/// In base64 and with its page's text, that stays under the 1 MB that some clients allow a result.
const IMAGE_BYTES: usize = 680_000;

impl Dispatcher {
    /// The reply, and the image block if one was asked for.
    pub(super) async fn fetch(
        &self,
        view: &View<'_>,
        caller: &Caller,
        arguments: &Value,
    ) -> Result<(Value, Option<Value>), Failure> {
        let id = arguments["id"].as_str().unwrap_or_default();
        let page = arguments["page"].as_u64().unwrap_or(1) as usize;
        let Named {
            plugin,
            uri,
            fragment,
        } = self.named(view, caller, id).await?;
        let (uri, entry, body) = match self.document(caller, plugin, &uri).await {
            // A plugin's own resources may hold more than the index does, such as `note://tags`.
            Err(Failure::Error(Error::NotFound(_) | Error::Unsupported(_)))
                if plugin.code.exports.resources =>
            {
                let body = as_document(&uri, &self.read_in(view, caller, &uri).await?);
                (uri, None, body)
            }
            found => {
                found.map(|(entry, body)| (plugin.outward(body.uri.clone()), Some(entry), body))?
            }
        };
        let given = |name: &str| {
            arguments[name]
                .as_str()
                .map(str::trim)
                .filter(|text| !text.is_empty())
        };
        let line = arguments["line"].as_u64().map(|line| line as usize);
        let mut range = excerpt::range(
            &body,
            (line, given("place"), fragment.as_deref()),
            given("until"),
        )?;
        let (mut image, mut notices) = (None, Vec::from_iter(body.notice.clone()));
        if arguments["image"] == true {
            let place = body
                .section_at(range.start)
                .0
                .and_then(|section| section.place.as_deref());
            image = Some(
                self.draw(view, caller, plugin, entry.as_ref().zip(place))
                    .await?,
            );
            let asked = std::mem::replace(
                &mut range,
                excerpt::range(&body, (None, place, None), place)?,
            );
            if given("until").is_some() && asked.end > range.end {
                notices.push("An image shows one page, so this is only the first. Ask for each of the others.".into());
            }
        }
        let title = plugin.redacted(body.title.clone());
        let mut reply = json!({
            "id": id, "source": plugin.name(), "title": text::clip(&title, 200), "uri": uri, "url": uri, "text": "", "page": page,
        });
        let past_the_end = |pages: usize| {
            Error::InvalidArgument(format!(
                "The argument `page` is wrong: the last page is {pages}."
            ))
        };
        let mut place = None;
        if arguments["outline"] == true {
            let pages = excerpt::outline(&body, range);
            reply["pages"] = pages.len().into();
            reply["outline"] = json!(
                pages
                    .get(page - 1)
                    .ok_or_else(|| past_the_end(pages.len()))?
            );
            notices.extend(
                pages[0]
                    .is_empty()
                    .then(|| format!("There are no headings. {}.", excerpt::known_places(&body))),
            );
        } else {
            let pages = excerpt::pages(&body.text, range);
            let shown = pages
                .get(page - 1)
                .ok_or_else(|| past_the_end(pages.len()))?;
            let place_at = |offset| body.section_at(offset).0?.place.as_deref();
            place = place_at(shown.start);
            (reply["text"], reply["pages"]) = (
                excerpt::marked(&body, shown.clone()).into(),
                pages.len().into(),
            );
            reply["line"] = line_at(&body.text, shown.start).into();
            for (key, place) in [
                ("place", place),
                ("until", place_at(shown.end.saturating_sub(1))),
            ] {
                place.inspect(|place| reply[key] = text::clip(place, 200).into());
            }
        }
        let link = match &entry {
            Some(entry) => Links::new(caller.address.is_some()).of_document(
                &plugin.effective,
                entry,
                body.url.as_deref(),
                place,
            ),
            None => is_on_the_web(&uri).then_some(uri),
        };
        if let Some(link) = link {
            if is_on_the_web(&link) {
                reply["url"] = link.as_str().into();
            }
            reply["link"] = link.into();
        }
        if !notices.is_empty() {
            reply["notice"] = notices.join(" ").into();
        }
        crate::json::each_text(&mut reply, &|text| plugin.effective.redact(text));
        Ok((reply, image))
    }

    async fn draw(
        &self,
        view: &View<'_>,
        caller: &Caller,
        plugin: &Plugin,
        page: Option<(&Entry, &str)>,
    ) -> Reply {
        let Some((entry, place)) = page.filter(|_| plugin.code.exports.page_images) else {
            let why =
                "The argument `image` is wrong: this document has no pages that can be drawn.";
            return Err(Error::InvalidArgument(why.into()).into());
        };
        let (origin, place) = ((entry.need.clone(), entry.id.clone()), place.to_owned());
        let block = |media: Media| match media.bytes.len() <= IMAGE_BYTES
            && matches!(&*media.mime_type, "image/png" | "image/jpeg")
        {
            true => Ok(
                json!({"type": "image", "mimeType": media.mime_type, "data": BASE64_STANDARD.encode(media.bytes)}),
            ),
            false => Err(Error::Other(
                "the plugin's picture is too large, or is neither a PNG nor a JPEG".into(),
            )),
        };
        let invocation = self.invocation(view, caller, plugin, ("page-images", &entry.uri));
        invocation
            .run(
                move |guest| guest.draw(origin, place, IMAGE_BYTES as u32),
                block,
            )
            .await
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
