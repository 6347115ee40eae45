//! Where a request may come from: the host that it names, and the page that sent it.

use super::{Server, address_of, refusal::Refusal};
use crate::{config::Config, text};
use http::{HeaderMap, HeaderValue, StatusCode, header, request::Parts, uri::Authority};
use std::net::SocketAddr;
use url::Url;

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

/// A listed host with no port stands for every port.
fn is_known_host(host: &str, address: SocketAddr, listed: &[String]) -> bool {
    let Ok(given) = host.parse::<Authority>() else {
        return false;
    };
    let own = address.to_string();
    let known = LOOPBACK.into_iter().chain([own.as_str()]);
    !host.contains('@')
        && known
            .chain(listed.iter().map(String::as_str))
            .filter_map(|known| known.parse::<Authority>().ok())
            .any(|known| {
                known.host().eq_ignore_ascii_case(given.host())
                    && (known.port().is_none() || known.port_u16() == given.port_u16())
            })
}

fn is_known_origin(origin: &str, address: SocketAddr, listed: &[String]) -> bool {
    let parse = |origin: &str| Url::parse(origin).ok().map(|url| url.origin());
    let own = LOOPBACK.map(|host| format!("http://{host}:{}", address.port()));
    parse(origin).is_some_and(|given| {
        let mut known = own.iter().chain(listed).filter_map(|known| parse(known));
        known.any(|known| known == given)
    })
}

/// Lets a page on a known origin send its request and read the answer.
pub fn allow_page(request: &HeaderMap, response: &mut HeaderMap) {
    let Some(origin) = request.get(header::ORIGIN) else {
        return;
    };
    let fixed = [
        (header::VARY, "Origin"),
        (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, DELETE"),
        (
            header::ACCESS_CONTROL_EXPOSE_HEADERS,
            "Mcp-Session-Id, WWW-Authenticate",
        ),
    ];
    response.extend(fixed.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin.clone());
    if let Some(wanted) = request.get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        response.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, wanted.clone());
    }
}

impl Server {
    /// Keeps out web pages, which reach loopback too, by their origin or by a rebound DNS name.
    pub(super) fn check_source(&self, config: &Config, head: &Parts) -> Result<(), Refusal> {
        let values = |name| {
            let all = head.headers.get_all(name).into_iter();
            all.map(|value| String::from_utf8_lossy(value.as_bytes()))
        };
        let refuse = |kind: &str, value: &str| {
            let value = text::clip(value, 200);
            let why = format!("the {kind} `{value}` is not in the config's `http.{kind}s`");
            self.dispatcher
                .invoker
                .audit
                .not_admitted(address_of(head), &why);
            Err(Refusal::new(StatusCode::FORBIDDEN, &why))
        };
        let host = values(header::HOST).collect::<Vec<_>>().join(", ");
        let resource = config
            .oauth
            .as_ref()
            .and_then(|oauth| oauth.resource.host_str());
        let listed: Vec<_> = config
            .http
            .hosts
            .iter()
            .cloned()
            .chain(resource.map(String::from))
            .collect();
        if !is_known_host(&host, self.address, &listed) {
            return refuse("host", &host);
        }
        values(header::ORIGIN)
            .find(|origin| !is_known_origin(origin, self.address, &config.http.origins))
            .map_or(Ok(()), |origin| refuse("origin", &origin))
    }
}
