//! A small HTTP client on `wasi:http`, for granted origins.
//!
//! ```no_run
//! let response = notedock_sdk::http::Request::get("https://api.example.com/items")
//!     .header("accept", "application/json")
//!     .send()?
//!     .error_for_status()?;
//! let items: Vec<String> = response.json()?;
//! # Ok::<(), notedock_sdk::Error>(())
//! ```

mod transport;
mod url;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, ErrorKind, Result};
use url::Url;

const MOST_REDIRECTS: usize = 10;

/// The only headers that follow a redirect to another origin. Any other could hold a credential.
const HARMLESS_HEADERS: [&str; 5] = [
    "accept",
    "accept-language",
    "content-type",
    "range",
    "user-agent",
];

/// A request. It has no `Debug`, as its URL and headers may hold secrets.
#[derive(Clone)]
#[must_use = "nothing is sent until `send`"]
pub struct Request {
    method: String,
    url: String,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
    follow_redirects: bool,
}

impl Request {
    /// A request with any method.
    pub fn new(method: &str, url: impl Into<String>) -> Self {
        Self {
            method: method.to_ascii_uppercase(),
            url: url.into(),
            headers: Vec::new(),
            body: Vec::new(),
            follow_redirects: true,
        }
    }

    /// A GET request.
    pub fn get(url: impl Into<String>) -> Self {
        Self::new("GET", url)
    }

    /// A POST request.
    pub fn post(url: impl Into<String>) -> Self {
        Self::new("POST", url)
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_ascii_lowercase(), value.into()));
        self
    }

    /// Sets the body.
    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        self
    }

    /// Sets a JSON body and its content type.
    pub fn json(self, value: &impl Serialize) -> Result<Self> {
        let body = serde_json::to_vec(value)?;
        Ok(self.header("content-type", "application/json").body(body))
    }

    /// Whether to follow redirects, as is the default. Each hop is a new request, which the host
    /// checks against the grants again. Headers that could hold credentials stay with their origin.
    pub fn follow_redirects(mut self, follow: bool) -> Self {
        self.follow_redirects = follow;
        self
    }

    /// Sends it and reads the whole response. A status such as 404 is not an error.
    pub fn send(self) -> Result<Response> {
        self.send_by(transport::exchange)
    }

    fn send_by(
        mut self,
        mut exchange: impl FnMut(&Self, &Url) -> Result<Response>,
    ) -> Result<Response> {
        let mut url = Url::parse(&self.url)?;
        for _ in 0..=MOST_REDIRECTS {
            let response = exchange(&self, &url)?;
            let redirected = matches!(response.status, 301..=303 | 307 | 308);
            let location = response.header("location");
            let Some(location) = location.filter(|_| redirected && self.follow_redirects) else {
                return Ok(response);
            };
            let next = url.join(location)?;
            if next.origin() != url.origin() {
                self.headers
                    .retain(|(name, _)| HARMLESS_HEADERS.contains(&name.as_str()));
            }
            let becomes_get = match response.status {
                301 | 302 => self.method == "POST",
                303 => self.method != "HEAD",
                _ => false,
            };
            if becomes_get {
                self.method = "GET".into();
                self.body.clear();
                self.headers
                    .retain(|(name, _)| !name.starts_with("content-"));
            }
            url = next;
        }
        Err(Error::other(format!(
            "gave up after {MOST_REDIRECTS} redirects, the last to {}. Check the URL.",
            url.origin()
        )))
    }
}

/// A whole response.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Response {
    /// Where it came from, after redirects.
    pub url: String,
    /// Its status code.
    pub status: u16,
    /// Its headers' names and values.
    pub headers: Vec<(String, String)>,
    /// Its body.
    pub body: Vec<u8>,
}

impl Response {
    /// The first header of this name, in any case.
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self
            .headers
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    /// Makes a status of 400 or more an error.
    pub fn error_for_status(self) -> Result<Self> {
        let kind = match self.status {
            ..400 => return Ok(self),
            404 | 410 => ErrorKind::NotFound,
            _ => ErrorKind::Other,
        };
        let origin = Url::parse(&self.url)?.origin();
        Err(Error::new(
            kind,
            format!("{origin} answered with status {}", self.status),
        ))
    }

    /// The body as UTF-8, with U+FFFD for what is not.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// The body as JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body)
            .map_err(|error| Error::from(error).context("the response is not the expected JSON"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sends `request` through a chain of redirects, and gives a line for each request made.
    fn hops(request: Request, redirects: &[(u16, &str)]) -> (Vec<String>, Result<Response>) {
        let mut seen = Vec::new();
        let result = request.send_by(|request, url| {
            let (status, location) = redirects.get(seen.len()).copied().unwrap_or((200, ""));
            let names: Vec<&str> = request.headers.iter().map(|(name, _)| &**name).collect();
            let (method, size) = (&request.method, request.body.len());
            seen.push(format!(
                "{method} {} {} {size}",
                url.as_str(),
                names.join(",")
            ));
            Ok(Response {
                url: url.as_str().into(),
                status,
                headers: vec![("Location".into(), location.into())],
                body: Vec::new(),
            })
        });
        (seen, result)
    }

    #[test]
    fn credentials_stay_with_their_origin() {
        let request = Request::get("https://a.test/x/y")
            .header("Authorization", "secret")
            .header("X-Api-Key", "secret")
            .header("Accept", "*/*");
        let redirects = [
            (302, "../z"),
            (302, "https://A.test:443/"),
            (302, "http://a.test/"),
            (302, "https://a.test/"),
        ];
        let expected = [
            "GET https://a.test/x/y authorization,x-api-key,accept 0",
            "GET https://a.test/z authorization,x-api-key,accept 0",
            "GET https://A.test:443/ authorization,x-api-key,accept 0",
            "GET http://a.test/ accept 0",
            "GET https://a.test/ accept 0",
        ];
        assert_eq!(hops(request, &redirects).0, expected);
    }

    #[test]
    fn a_post_survives_307_but_not_303() {
        let request = Request::post("http://a.test/").json(&1).unwrap();
        let expected = [
            "POST http://a.test/ content-type 1",
            "POST http://a.test/b content-type 1",
            "GET http://a.test/%ED%95%9C%20c  0",
        ];
        assert_eq!(hops(request, &[(307, "/b"), (303, "/한 c")]).0, expected);
    }

    #[test]
    fn a_redirect_loop_ends() {
        let (seen, result) = hops(Request::get("http://a.test/"), &[(301, "/"); 50]);
        assert_eq!(seen.len(), MOST_REDIRECTS + 1);
        assert!(result.unwrap_err().message().contains("redirects"));
    }

    #[test]
    fn a_redirect_is_the_response_when_not_following() {
        let request = Request::get("http://a.test/").follow_redirects(false);
        assert_eq!(hops(request, &[(302, "/b")]).1.unwrap().status, 302);
    }

    #[test]
    fn only_plain_http_urls_are_sent() {
        for url in [
            "file:///a",
            "/a",
            "http:a",
            "http://",
            "http://me:pw@a.test/",
        ] {
            let (seen, result) = hops(Request::get(url), &[]);
            assert_eq!(result.unwrap_err().kind(), ErrorKind::InvalidArgument);
            assert!(seen.is_empty(), "{url}");
        }
        let (seen, result) = hops(Request::get("http://a.test/"), &[(302, "file:///a")]);
        assert!(result.is_err() && seen.len() == 1);
    }
}
