//! A request's token, and what a client is told when that is missing or not enough.

use super::{Server, address_of, refusal::Refusal};
use crate::{
    config::{Config, OAuth},
    mcp::wire,
    oauth::{LEEWAY, Rejection},
    scope::{Bearer, Rights},
};
use axum::{
    extract::State,
    response::{IntoResponse, Response},
};
use http::{StatusCode, header, request::Parts};
use serde_json::{Value, json};
use std::{
    net::IpAddr,
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

pub const METADATA: &str = "/.well-known/oauth-protected-resource";
/// How often an open stream checks that its token still counts.
const RECHECK: Duration = Duration::from_secs(1);

/// RFC 9728's document, which leads a client to the issuer. It is public.
pub async fn metadata(State(server): State<Arc<Server>>) -> Response {
    let Some(oauth) = &server.dispatcher.registry.now().config.oauth.clone() else {
        return (StatusCode::NOT_FOUND, "OAuth is not set up\n").into_response();
    };
    let mut document = json!({
        "resource": oauth.resource_text,
        "authorization_servers": [oauth.issuer],
        "bearer_methods_supported": ["header"],
        "resource_name": "notedock",
    });
    if !oauth.scopes.is_empty() {
        document["scopes_supported"] = json!(oauth.scopes);
    }
    let headers = [
        (header::CONTENT_TYPE, "application/json"),
        (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
        (header::ACCESS_CONTROL_ALLOW_HEADERS, "*"),
    ];
    (headers, document.to_string()).into_response()
}

fn challenge(oauth: &OAuth, error: Option<&str>, scopes: &[String]) -> String {
    let (origin, path) = (
        oauth.resource.origin().ascii_serialization(),
        oauth.resource.path(),
    );
    let parts = [
        error.map(|error| format!("error=\"{error}\"")),
        Some(format!(
            "resource_metadata=\"{origin}{METADATA}{}\"",
            path.trim_end_matches('/')
        )),
        (!scopes.is_empty()).then(|| format!("scope=\"{}\"", scopes.join(" "))),
    ];
    format!(
        "Bearer {}",
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    )
}

impl Server {
    fn needs_token(&self, config: &Config) -> bool {
        let asks = config.asks_for_tokens();
        self.needs_token.fetch_or(asks, Ordering::Relaxed) || asks
    }

    pub(super) async fn authenticate(
        &self,
        config: &Config,
        head: &Parts,
    ) -> Result<Option<Arc<Bearer>>, Refusal> {
        if !self.needs_token(config) {
            return Ok(None);
        }
        let audit = &self.dispatcher.invoker.audit;
        let refuse = |error, why: &str| {
            audit.not_admitted(address_of(head), why);
            let challenge = config.oauth.as_ref().map_or("Bearer".into(), |oauth| {
                challenge(oauth, error, &oauth.scopes)
            });
            Refusal::new(StatusCode::UNAUTHORIZED, why).challenging(challenge)
        };
        let given = head
            .headers
            .get(header::AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.split_once(' '));
        let given = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let (_, token) = given.ok_or_else(|| {
            refuse(
                None,
                "a token is needed. Send it as `Authorization: Bearer TOKEN`.",
            )
        })?;
        let (token, invalid) = (token.trim(), Some("invalid_token"));
        // Hashes are compared, so the time that takes tells nothing of a token.
        let hash = crate::text::sha256(token);
        match config.tokens.iter().find(|known| known.sha256 == hash) {
            Some(known) if known.has_expired() => {
                let why = format!(
                    "the token `{}` has expired. Ask the operator for a new one.",
                    known.name
                );
                return Err(refuse(invalid, &why));
            }
            Some(known) => return Ok(Some(Bearer::of_token(known).into())),
            None => {}
        }
        let Some(oauth) = config.oauth.as_ref().filter(|_| !token.starts_with("nd_")) else {
            return Err(refuse(
                invalid,
                "the bearer token is not known. Ask the operator for a new one.",
            ));
        };
        match self.verifier.verify(oauth, token).await {
            Ok(claims) => Ok(Some(Bearer::of_claims(claims).into())),
            Err(Rejection::Invalid(why)) => {
                Err(refuse(invalid, &format!("the access token {why}.")))
            }
            // A 401 would have the client throw away a token that may be good.
            Err(Rejection::NoKeys(cause)) => {
                let why = format!(
                    "the access token cannot be checked, as its issuer's keys cannot be had: {cause}"
                );
                audit.not_admitted(address_of(head), &why);
                Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, &why))
            }
        }
    }

    /// Refuses an OAuth token that has no rights, or that another scope would let call this tool.
    pub(super) fn authorize(
        &self,
        bearer: Option<&Arc<Bearer>>,
        address: Option<IpAddr>,
        message: &Value,
    ) -> Result<(), Refusal> {
        let Some((bearer, claims)) = bearer.and_then(|bearer| Some((bearer, bearer.claims()?)))
        else {
            return Ok(());
        };
        let snapshot = self.dispatcher.registry.now();
        let Some(oauth) = &snapshot.config.oauth else {
            return Ok(());
        };
        let tool = wire::called_tool(message);
        let is_enough = |rights: &Rights| match tool
            .and_then(|tool| Some((tool, snapshot.tool_owner(tool)?)))
        {
            Some((tool, plugin)) => {
                rights.may_use(plugin.name())
                    && plugin
                        .listings_for(rights.read_only(plugin.name()))
                        .tool(tool)
                        .is_some()
            }
            None => !rights.are_none(),
        };
        let rights = Rights::of(Some(bearer), &snapshot.config);
        if is_enough(&rights) {
            return Ok(());
        }
        let further = bearer
            .further_scopes(&snapshot.config)
            .into_iter()
            .find(|(_, rights)| is_enough(rights));
        let (why, scopes) = match further {
            Some((scope, _)) => {
                let askable = |scope: &str| if claims.shortens_scopes { oauth.in_full(scope) } else { scope.into() };
                // A client asks for just these, so those that it has must be among them.
                let held = claims.scopes.iter().filter(|held| oauth.names_scope(held));
                let mut scopes = Vec::from_iter(held.map(|held| askable(held)).chain([askable(scope)]));
                let mut seen = std::collections::HashSet::new();
                scopes.retain(|scope| seen.insert(scope.clone()));
                (format!("the access token lacks the scope `{}`.", askable(scope)), scopes)
            }
            None if claims.omits_groups && (rights.are_none() || tool.is_some()) => (
                "the issuer left the groups out of the access token, as this user is in too many. Ask the operator to \
                 use app roles, or to have only the application's own groups sent."
                    .into(),
                vec![],
            ),
            None if rights.are_none() => (
                "no rule in the config gives this user any right. Ask the operator.".into(),
                vec![],
            ),
            // The tool is as unknown to it as to any other token.
            None => return Ok(()),
        };
        self.dispatcher
            .invoker
            .audit
            .denied_to(Some(bearer), address, &why);
        Err(
            Refusal::new(StatusCode::FORBIDDEN, &why).challenging(challenge(
                oauth,
                Some("insufficient_scope"),
                &scopes,
            )),
        )
    }

    /// Ends once a request with this token, or with none, would be refused. A call that is under way
    /// `outlasts_expiry`.
    pub(super) async fn revoked(
        self: Arc<Self>,
        bearer: Option<Arc<Bearer>>,
        outlasts_expiry: bool,
    ) {
        let has_expired = |bearer: &Bearer| {
            bearer.claims().is_some_and(|claims| {
                claims.expires.saturating_add(LEEWAY) < jsonwebtoken::get_current_timestamp()
            })
        };
        let admits = |config: &Config| match &bearer {
            Some(own) => {
                !Rights::of(Some(own), config).are_none() && (outlasts_expiry || !has_expired(own))
            }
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
