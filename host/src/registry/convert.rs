//! The WIT's records as MCP's JSON.

use crate::{
    json,
    wit::{
        prompts, tools,
        types::{Body, Content, Document, Label, Link, Media},
    },
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Map, Value, json};

type Object = Map<String, Value>;

/// Errors complete "the plugin's answer ...".
pub struct Converter<'a> {
    pub json_depth: usize,
    /// Puts a URI into the operator's scheme.
    pub outward: &'a dyn Fn(String) -> String,
}

impl Converter<'_> {
    fn object(&self, text: &str, what: &str) -> Result<Object, String> {
        match json::parse(text, self.json_depth) {
            Ok(Value::Object(fields)) => Ok(fields),
            Ok(_) => Err(format!("has {what} that is not a JSON object")),
            Err(why) => Err(format!("has {what} that {why}")),
        }
    }

    /// The typed fields that are set, then those of `extra` that they leave free.
    fn merge<const N: usize>(
        &self,
        typed: [(&str, Option<Value>); N],
        extra: Option<String>,
    ) -> Result<Value, String> {
        let mut fields = Object::new();
        let reserved = typed.each_ref().map(|(key, _)| *key);
        fields.extend(
            typed
                .into_iter()
                .filter_map(|(key, value)| Some((key.into(), value?))),
        );
        if let Some(extra) = extra {
            let extra = self.object(&extra, "an `extra`")?;
            fields.extend(
                extra
                    .into_iter()
                    .filter(|(key, _)| !reserved.contains(&key.as_str())),
            );
        }
        Ok(fields.into())
    }

    fn label(&self, label: Label) -> Result<Value, String> {
        let Label {
            name,
            title,
            description,
            extra,
        } = label;
        let (title, description) = (title.map(Value::from), description.map(Value::from));
        self.merge(
            [
                ("name", Some(name.into())),
                ("title", title),
                ("description", description),
            ],
            extra,
        )
    }

    pub fn tool(&self, tool: tools::Tool, open_world: bool) -> Result<Value, String> {
        let mut shape = self.label(tool.label)?;
        shape["inputSchema"] = self.object(&tool.input_schema, "an input schema")?.into();
        if let Some(schema) = tool.output_schema {
            shape["outputSchema"] = self.object(&schema, "an output schema")?.into();
        }
        if !shape["annotations"].is_object() {
            shape["annotations"] = json!({});
        }
        let hints = &mut shape["annotations"];
        hints["readOnlyHint"] = tool.read_only.into();
        if !tool.read_only {
            hints["destructiveHint"] = tool.destructive.into();
        }
        hints["openWorldHint"] = open_world.into();
        Ok(shape)
    }

    pub fn prompt(&self, prompt: prompts::Prompt) -> Result<Value, String> {
        let argument = |argument: prompts::Argument| {
            let mut shape = self.label(argument.label)?;
            shape["required"] = argument.required.into();
            Ok(shape)
        };
        let mut shape = self.label(prompt.label)?;
        shape["arguments"] = prompt
            .arguments
            .into_iter()
            .map(argument)
            .collect::<Result<Value, String>>()?;
        Ok(shape)
    }

    /// `key` is "uri" or "uriTemplate".
    pub fn link(&self, link: Link, key: &str) -> Result<Value, String> {
        let mut shape = self.label(link.label)?;
        shape[key] = (self.outward)(link.uri).into();
        if let Some(mime_type) = link.mime_type {
            shape["mimeType"] = mime_type.into();
        }
        Ok(shape)
    }

    pub fn document(&self, document: Document) -> Result<Value, String> {
        let (text, blob) = match document.body {
            Body::Text(text) => (Some(text.into()), None),
            Body::Bytes(bytes) => (None, Some(BASE64_STANDARD.encode(bytes).into())),
        };
        let uri = Some((self.outward)(document.uri).into());
        let typed = [
            ("uri", uri),
            ("mimeType", document.mime_type.map(Value::from)),
            ("text", text),
            ("blob", blob),
        ];
        self.merge(typed, document.extra)
    }

    fn content(&self, content: Content) -> Result<Value, String> {
        let media = |kind, media: Media| json!({"type": kind, "data": BASE64_STANDARD.encode(media.bytes), "mimeType": media.mime_type});
        Ok(match content {
            Content::Text(words) => text(words),
            Content::Image(image) => media("image", image),
            Content::Audio(audio) => media("audio", audio),
            Content::Link(link) => {
                let mut shape = self.link(link, "uri")?;
                shape["type"] = "resource_link".into();
                shape
            }
            Content::Embedded(document) => {
                json!({"type": "resource", "resource": self.document(document)?})
            }
            Content::Other(block) => self.object(&block, "a content block")?.into(),
        })
    }

    pub fn output(&self, output: tools::Output) -> Result<Value, String> {
        let structured = output
            .structured
            .as_ref()
            .map(|text| self.object(text, "structured content"));
        let structured = structured.transpose()?.map(Value::from);
        let content = match output.structured {
            Some(words) if output.content.is_empty() => vec![text(words)].into(),
            _ => output
                .content
                .into_iter()
                .map(|part| self.content(part))
                .collect::<Result<Value, _>>()?,
        };
        // `resultType` is the host's to set: it could turn a result into a question.
        self.merge(
            [
                ("content", Some(content)),
                ("structuredContent", structured),
                ("resultType", None),
            ],
            output.extra,
        )
    }

    pub fn message(&self, message: prompts::Message) -> Result<Value, String> {
        let role = match message.role {
            prompts::Role::User => "user",
            prompts::Role::Assistant => "assistant",
        };
        Ok(json!({"role": role, "content": self.content(message.content)?}))
    }
}

pub fn text(words: String) -> Value {
    let mut block = json!({"type": "text"});
    block["text"] = words.into();
    block
}

/// `{key: value}`, with no copy of the value.
pub fn wrap(key: &str, value: impl Into<Value>) -> Value {
    Object::from_iter([(key.into(), value.into())]).into()
}

/// A content block as text.
pub fn describe(block: &Value) -> String {
    let field = |key: &str| block[key].as_str().unwrap_or_default();
    match field("type") {
        "text" => field("text").into(),
        "resource_link" => format!("[{}]({})", field("name"), field("uri")),
        "resource" => match block["resource"]["text"].as_str() {
            Some(text) => text.into(),
            None => format!(
                "[binary resource {}]",
                block["resource"]["uri"].as_str().unwrap_or_default()
            ),
        },
        kind => format!("[{kind} {}, shown by --json]", field("mimeType")),
    }
}
