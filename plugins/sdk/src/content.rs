//! The parts of results, resources and prompts.

use serde_json::Value;

use crate::bindings::{prompts, types};

/// A resource, or a template for some, without its contents.
#[derive(Clone, Debug)]
pub struct Link(pub(crate) types::Link);

impl Link {
    /// A link to `uri`, which for a template is an RFC 6570 template.
    pub fn new(uri: impl Into<String>, name: impl Into<String>) -> Self {
        Self(types::Link {
            uri: uri.into(),
            label: types::Label {
                name: name.into(),
                title: None,
                description: None,
                extra: None,
            },
            mime_type: None,
        })
    }

    /// What people see in place of the name.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.0.label.title = Some(title.into());
        self
    }

    /// What the resource holds.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.0.label.description = Some(description.into());
        self
    }

    /// The type of its contents.
    pub fn mime_type(mut self, mime_type: impl Into<String>) -> Self {
        self.0.mime_type = Some(mime_type.into());
        self
    }

    /// An object of further MCP fields, such as `annotations` and `size`.
    pub fn extra(mut self, fields: Value) -> Self {
        self.0.label.extra = Some(fields.to_string());
        self
    }
}

/// The contents of a resource.
#[derive(Clone, Debug)]
pub struct Document(pub(crate) types::Document);

impl Document {
    fn new(uri: String, mime_type: &str, body: types::Body) -> Self {
        Self(types::Document {
            uri,
            mime_type: Some(mime_type.into()),
            body,
            extra: None,
        })
    }

    /// A text resource.
    pub fn text(uri: impl Into<String>, mime_type: &str, text: impl Into<String>) -> Self {
        Self::new(uri.into(), mime_type, types::Body::Text(text.into()))
    }

    /// A binary resource.
    pub fn bytes(uri: impl Into<String>, mime_type: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(uri.into(), mime_type, types::Body::Bytes(bytes.into()))
    }

    /// A resource of type `application/json`.
    pub fn json(uri: impl Into<String>, value: &impl serde::Serialize) -> crate::Result<Self> {
        let text = serde_json::to_string(value)?;
        Ok(Self::text(uri, "application/json", text))
    }

    /// An object of further MCP fields, such as `_meta`.
    pub fn extra(mut self, fields: Value) -> Self {
        self.0.extra = Some(fields.to_string());
        self
    }
}

/// A part of a tool's result or a prompt's message. Text, a [`Link`] and a [`Document`] (which is
/// embedded) convert with `into()`.
#[derive(Clone, Debug)]
pub struct Content(pub(crate) types::Content);

impl Content {
    /// Text.
    pub fn text(text: impl Into<String>) -> Self {
        Self(types::Content::Text(text.into()))
    }

    /// An image. The host encodes the bytes.
    pub fn image(mime_type: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self(types::Content::Image(media(mime_type, bytes.into())))
    }

    /// A sound. The host encodes the bytes.
    pub fn audio(mime_type: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self(types::Content::Audio(media(mime_type, bytes.into())))
    }

    /// A whole MCP content block.
    pub fn other(block: Value) -> Self {
        Self(types::Content::Other(block.to_string()))
    }
}

fn media(mime_type: &str, bytes: Vec<u8>) -> types::Media {
    let mime_type = mime_type.into();
    types::Media { mime_type, bytes }
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self::text(text)
    }
}

impl From<&str> for Content {
    fn from(text: &str) -> Self {
        Self::text(text)
    }
}

impl From<Link> for Content {
    fn from(link: Link) -> Self {
        Self(types::Content::Link(link.0))
    }
}

impl From<Document> for Content {
    fn from(document: Document) -> Self {
        Self(types::Content::Embedded(document.0))
    }
}

/// One message of a prompt.
#[derive(Clone, Debug)]
pub struct Message(pub(crate) prompts::Message);

impl Message {
    /// A message from the user.
    pub fn user(content: impl Into<Content>) -> Self {
        Self(prompts::Message {
            role: prompts::Role::User,
            content: content.into().0,
        })
    }

    /// A message from the assistant.
    pub fn assistant(content: impl Into<Content>) -> Self {
        Self(prompts::Message {
            role: prompts::Role::Assistant,
            content: content.into().0,
        })
    }
}
