//! HTTP URLs. `oxiri` parses them, as the `url` crate would put Unicode tables in every plugin.

use oxiri::{Iri, IriParseError};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::{Error, Result};

/// What people and servers put in URLs although it is not allowed there.
const STRAY: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

pub struct Url(Iri<String>);

impl Url {
    pub fn parse(text: &str) -> Result<Self> {
        Self::checked(Iri::parse(escape(text)))
    }

    pub fn join(&self, reference: &str) -> Result<Self> {
        Self::checked(self.0.resolve(&escape(reference)))
            .map_err(|error| error.context(format!("{} redirected", self.origin())))
    }

    // The messages leave the URL out, as its query may hold a secret.
    fn checked(parsed: Result<Iri<String>, IriParseError>) -> Result<Self> {
        let refuse = |why: &str| Error::invalid_argument(format!("cannot use the URL: {why}."));
        let url = Self(parsed.map_err(|error| refuse(&error.to_string()))?);
        if !(url.is_https() || url.0.scheme().eq_ignore_ascii_case("http")) {
            Err(refuse("it must start with http:// or https://"))
        } else if url.authority().is_empty() {
            Err(refuse("it names no host"))
        } else if url.authority().contains('@') {
            Err(refuse(
                "it holds a user name. Send that in an Authorization header",
            ))
        } else {
            Ok(url)
        }
    }

    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    pub fn is_https(&self) -> bool {
        self.0.scheme().eq_ignore_ascii_case("https")
    }

    pub fn authority(&self) -> &str {
        self.0.authority().unwrap_or_default()
    }

    pub fn path_and_query(&self) -> String {
        let path = Some(self.0.path())
            .filter(|path| !path.is_empty())
            .unwrap_or("/");
        self.0
            .query()
            .map_or(path.into(), |query| format!("{path}?{query}"))
    }

    pub fn origin(&self) -> String {
        let default_port = if self.is_https() { ":443" } else { ":80" };
        let host = self.authority();
        let host = host.strip_suffix(default_port).unwrap_or(host);
        format!("{}://{host}", self.0.scheme()).to_ascii_lowercase()
    }
}

/// Brackets belong only around an IPv6 host, but queries such as `?ids[]=1` are common.
fn escape(text: &str) -> String {
    let text = utf8_percent_encode(text.trim(), STRAY).to_string();
    let (before, query) = text.split_at(text.find('?').unwrap_or(text.len()));
    before.to_owned() + &query.replace('[', "%5B").replace(']', "%5D")
}
