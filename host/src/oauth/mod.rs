//! Checks OAuth access tokens, as a resource server does.
//!
//! The [`Verifier`] turns a JWT into the [`Claims`] that `scope` decides by. `keys` finds and keeps
//! the issuer's keys, and `signatures` does the arithmetic. No error or log line quotes a token.

mod keys;
mod signatures;

pub use keys::{published_keys, published_metadata};

use crate::{config::OAuth, scope::Claims};
use jsonwebtoken::{AlgorithmFamily, TokenData, Validation, errors::ErrorKind};
use serde_json::Value;
use std::sync::Arc;

/// How many seconds the issuer's clock may differ by.
pub const LEEWAY: u64 = 5;
const LONGEST_SUBJECT: usize = 255;

pub struct Verifier(Arc<keys::KeyCache>);

pub enum Rejection {
    /// Completes "the access token ...".
    Invalid(&'static str),
    /// It may be valid, but the keys to tell cannot be had, for this reason.
    NoKeys(String),
}

impl Verifier {
    pub fn new() -> Self {
        signatures::PROVIDER.install_default().ok();
        Self(Arc::default())
    }

    pub async fn verify(&self, oauth: &OAuth, token: &str) -> Result<Claims, Rejection> {
        let header = jsonwebtoken::decode_header(token)
            .ok()
            .filter(|header| header.alg.family() != AlgorithmFamily::Hmac);
        let header = header.ok_or(Rejection::Invalid(
            "is not a JWT that is signed with a public key's algorithm",
        ))?;
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&oauth.issuer]);
        validation.set_audience(&oauth.audiences);
        validation.set_required_spec_claims(&["iss", "aud", "exp", "sub"]);
        (validation.validate_nbf, validation.leeway) = (true, LEEWAY);

        let mut rejection = Rejection::Invalid("is not signed by a key of the issuer's");
        for key in self.0.keys_for(&oauth.issuer, &header).await? {
            let why = match jsonwebtoken::decode::<Value>(token, &key, &validation)
                .map_err(|error| error.into_kind())
            {
                Ok(verified) if !is_for_access(oauth, &verified) => {
                    "is an ID token, and not an access token"
                }
                Ok(verified) => return claims(oauth, &verified.claims),
                Err(ErrorKind::ExpiredSignature) => "has expired",
                Err(ErrorKind::ImmatureSignature) => "is not valid yet",
                Err(ErrorKind::InvalidAudience) => "is for another audience",
                Err(ErrorKind::InvalidIssuer) => "is from another issuer",
                Err(ErrorKind::MissingRequiredClaim(name)) if name == "aud" => {
                    "names no audience. The issuer must put this server's URL into `aud`"
                }
                Err(ErrorKind::MissingRequiredClaim(_) | ErrorKind::InvalidClaimFormat(_)) => {
                    "lacks a valid iss, aud, exp or sub"
                }
                Err(_) => continue,
            };
            rejection = Rejection::Invalid(why);
        }
        Err(rejection)
    }
}

/// An ID token's audience is a client's id, which is also what Entra ID's access tokens have.
fn is_for_access(oauth: &OAuth, TokenData { header, claims }: &TokenData<Value>) -> bool {
    const ONLY_IN_ACCESS_TOKENS: [&str; 6] =
        ["scope", "scp", "client_id", "cid", "appid", "azpacr"];
    let says_so = header
        .typ
        .as_ref()
        .is_some_and(|kind| kind.to_lowercase().ends_with("at+jwt"))
        || claims["typ"] == "Bearer"
        || ONLY_IN_ACCESS_TOKENS
            .iter()
            .any(|name| claims.get(name).is_some());
    let denies_it = claims["typ"] == "ID" || claims["token_use"] == "id";
    !denies_it && (says_so || oauth.audiences.contains(&oauth.resource_text))
}

fn claims(oauth: &OAuth, all: &Value) -> Result<Claims, Rejection> {
    if all.get("cnf").is_some() {
        return Err(Rejection::Invalid(
            "is bound to a key, and only bearer tokens are taken",
        ));
    }
    let subject = all["sub"]
        .as_str()
        .filter(|subject| (1..=LONGEST_SUBJECT).contains(&subject.len()));
    let texts = |claim: &Value| -> Vec<String> {
        let items = claim
            .as_array()
            .map_or(std::slice::from_ref(claim), Vec::as_slice);
        items
            .iter()
            .filter_map(Value::as_str)
            .map(String::from)
            .collect()
    };
    // Such as Keycloak's `realm_access.roles`.
    let nested = || {
        oauth
            .groups_claim
            .split('.')
            .fold(all, |within, name| &within[name])
    };
    // Entra and Okta call them `scp`.
    let scopes = texts(all.get("scope").unwrap_or(&all["scp"]));
    let mut scopes = Vec::from_iter(
        scopes
            .iter()
            .flat_map(|some| some.split_whitespace())
            .map(String::from),
    );
    // Okta's is a list.
    let shortens_scopes = all["scp"].is_string();
    if shortens_scopes {
        scopes.extend(Vec::from_iter(
            scopes.iter().map(|scope| oauth.in_full(scope)),
        ));
    }
    Ok(Claims {
        issuer: oauth.issuer.clone(),
        subject: subject
            .ok_or(Rejection::Invalid("has no usable subject"))?
            .into(),
        groups: texts(all.get(&oauth.groups_claim).unwrap_or_else(nested)),
        omits_groups: all["_claim_names"].get(&oauth.groups_claim).is_some()
            || oauth.groups_claim == "groups" && all.get("hasgroups").is_some(),
        scopes,
        shortens_scopes,
        expires: all["exp"].as_f64().unwrap_or_default() as u64,
    })
}
