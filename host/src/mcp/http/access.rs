//! Who may reach `/mcp`: the host that a request names, the page it comes from, and its token.

use super::{Server, refusal::Refusal};
use crate::{
    config::{Config, Token},
    scope::find_token,
    text,
};
use http::{HeaderMap, HeaderValue, StatusCode, header, uri::Authority};
use std::{
    net::SocketAddr,
    sync::{Arc, atomic::Ordering},
    time::Duration,
};
use url::Url;

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];
/// How often an open stream checks that its token is still in the config.
const RECHECK: Duration = Duration::from_secs(1);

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
    pub(super) fn check_source(&self, config: &Config, headers: &HeaderMap) -> Result<(), Refusal> {
        let values = |name| {
            let all = headers.get_all(name).into_iter();
            all.map(|value| String::from_utf8_lossy(value.as_bytes()))
        };
        let refuse = |kind: &str, value: &str| {
            let value = text::clip(value, 200);
            let why = format!("the {kind} `{value}` is not in the config's `http.{kind}s`");
            self.dispatcher.invoker.audit.denied(None, &why);
            Err(Refusal::new(StatusCode::FORBIDDEN, &why))
        };
        let host = values(header::HOST).collect::<Vec<_>>().join(", ");
        if !is_known_host(&host, self.address, &config.http.hosts) {
            return refuse("host", &host);
        }
        values(header::ORIGIN)
            .find(|origin| !is_known_origin(origin, self.address, &config.http.origins))
            .map_or(Ok(()), |origin| refuse("origin", &origin))
    }

    fn needs_token(&self, config: &Config) -> bool {
        let has_tokens = !config.tokens.is_empty();
        self.needs_token.fetch_or(has_tokens, Ordering::Relaxed) || has_tokens
    }

    pub(super) fn authenticate(
        &self,
        config: &Config,
        headers: &HeaderMap,
    ) -> Result<Option<Arc<Token>>, Refusal> {
        if !self.needs_token(config) {
            return Ok(None);
        }
        let given = headers
            .get(header::AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.split_once(' '));

        let hash = given
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, token)| text::sha256(token.trim()));
        let token = hash.as_ref().and_then(|hash| find_token(config, hash));
        token.map(Some).ok_or_else(|| {
            let why = match hash {
                Some(_) => "the bearer token is not known. Ask the operator for a new one.",
                None => "a token is needed. Send it as `Authorization: Bearer TOKEN`.",
            };
            self.dispatcher.invoker.audit.denied(None, why);
            Refusal::new(StatusCode::UNAUTHORIZED, why)
        })
    }

    /// Ends once a request with this token, or with none, would be refused.
    pub(super) async fn revoked(self: Arc<Self>, token: Option<Arc<Token>>) {
        let admits = |config: &Config| match &token {
            Some(own) => find_token(config, &own.sha256).is_some(),
            None => !self.needs_token(config),
        };
        loop {
            tokio::time::sleep(RECHECK).await;
            if !admits(&self.dispatcher.registry.now().config) {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ADDRESS: SocketAddr =
        SocketAddr::new(std::net::IpAddr::V4(std::net::Ipv4Addr::LOCALHOST), 8787);

    #[test]
    fn a_host_matches_whole_and_by_port_if_one_is_listed() {
        let listed = ["notes.example".into(), "other.example:8443".into()];
        let known = |host| is_known_host(host, ADDRESS, &listed);
        for host in ["[::1]:1", "NOTES.example:9", "other.example:8443"] {
            assert!(known(host), "{host}");
        }
        for host in [
            "",
            "other.example",
            "localhost.evil.example",
            "evil.example@localhost",
            "localhost, evil.example",
        ] {
            assert!(!known(host), "{host}");
        }
    }

    #[test]
    fn an_origin_matches_by_scheme_host_and_port() {
        let listed = ["https://app.example".into()];
        let known = |origin| is_known_origin(origin, ADDRESS, &listed);
        for origin in ["http://localhost:8787", "https://app.example:443"] {
            assert!(known(origin), "{origin}");
        }
        for origin in [
            "null",
            "file://",
            "http://localhost:3000",
            "http://app.example",
            "https://app.example:8443",
        ] {
            assert!(!known(origin), "{origin}");
        }
    }
}
