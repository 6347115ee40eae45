//! The `[oauth]` table: whose access tokens count, and what they allow.

use super::{
    Access, access,
    reader::{Fields, Node},
};
use crate::net;
use std::sync::Arc;
use url::Url;

const OPENID_SCOPES: [&str; 4] = ["openid", "profile", "email", "offline_access"];

#[derive(Clone, Debug)]
pub struct OAuth {
    /// As tokens have it, to the letter.
    pub issuer: String,
    /// The URL that clients are given.
    pub resource: Url,
    /// The same as the operator wrote it, since `Url` adds a slash to a bare host.
    pub resource_text: String,
    /// A token's `aud` must have one of them.
    pub audiences: Vec<String>,
    pub groups_claim: String,
    /// Those that clients are told to ask for.
    pub scopes: Vec<String>,
    pub rules: Vec<Rule>,
}

/// It is for a token that has one item of each list that is not empty.
#[derive(Clone, Debug)]
pub struct Rule {
    pub name: String,
    pub subjects: Vec<String>,
    pub groups: Vec<String>,
    pub scopes: Vec<String>,
    pub access: Arc<Access>,
}

impl OAuth {
    fn named_scopes(&self) -> impl Iterator<Item = &String> {
        self.scopes
            .iter()
            .chain(self.rules.iter().flat_map(|rule| &rule.scopes))
    }

    pub fn names_scope(&self, scope: &String) -> bool {
        self.named_scopes().any(|own| own == scope)
    }

    /// Entra ID's clients must ask for `api://x/notes.write`, although its tokens say `notes.write`.
    /// The first part comes from the config: from that very scope, or else from any that it has in full.
    pub fn in_full(&self, scope: &str) -> String {
        if self.split_full(scope).is_some() || OPENID_SCOPES.contains(&scope) {
            return scope.into();
        }
        let full = Vec::from_iter(self.named_scopes().filter_map(|own| self.split_full(own)));
        let found = full
            .iter()
            .find(|(_, name)| *name == scope)
            .or(full.first());
        found.map_or(scope.into(), |(front, _)| format!("{front}/{scope}"))
    }

    /// The application's URI or id, and the short name. None for a scope that is not in full.
    fn split_full<'a>(&self, scope: &'a str) -> Option<(&'a str, &'a str)> {
        let (front, name) = scope.rsplit_once('/')?;
        let is_full = scope.contains("://") || self.audiences.iter().any(|own| own == front);
        is_full.then_some((front, name))
    }
}

pub fn read(node: &Node<'_>) -> Option<OAuth> {
    let fields = node.fields(&[
        "issuer",
        "resource",
        "audience",
        "groups_claim",
        "scopes",
        "rules",
    ]);
    let rules: Vec<_> = fields.named("rules").iter().filter_map(rule).collect();
    let text = |key| Some(fields.get(key)?.string()?.to_string());
    let [issuer, resource] = ["issuer", "resource"]
        .map(|key| url(&node.expect(fields.get(key), &format!("needs `{key}`"))?));
    let mut asked = scopes(&fields);
    if fields.get("scopes").is_none() {
        // The least that lets a user in. A call that needs more is told which scope to add.
        let can_only_read = rules.iter().any(|rule| rule.access.write.is_none());
        let least = rules
            .iter()
            .filter(|rule| rule.access.write.is_none() || !can_only_read);
        asked = least
            .filter_map(|rule| rule.scopes.first().cloned())
            .collect();
        asked.sort();
        asked.dedup();
    }
    let (audience, groups_claim) = (text("audience"), text("groups_claim"));
    let ((issuer, _), (as_written, resource)) = (issuer?, resource?);
    Some(OAuth {
        issuer,
        audiences: audience.map_or(vec![as_written.clone(), resource.to_string()], |own| {
            vec![own]
        }),
        resource,
        resource_text: as_written,
        groups_claim: groups_claim.unwrap_or("groups".into()),
        scopes: asked,
        rules,
    })
}

fn url(node: &Node<'_>) -> Option<(String, Url)> {
    let text = node.string()?;
    let is_plain = |url: &Url| net::is_secure(url) && url.query().or(url.fragment()).is_none();
    let url = Url::parse(text).ok().filter(is_plain);
    Some((
        text.into(),
        node.expect(
            url,
            "must be an https:// URL with no query. Plain HTTP is only for loopback",
        )?,
    ))
}

/// They are put into a header, between quotes.
fn scopes(fields: &Fields<'_>) -> Vec<String> {
    let scopes = fields.list("scopes");
    let is_scope = |scope: &String| {
        !scope.is_empty()
            && scope
                .bytes()
                .all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte))
    };
    if let Some(node) = fields
        .get("scopes")
        .filter(|_| !scopes.iter().all(is_scope))
    {
        node.report("must be a list of scopes, each with no space, quote or backslash");
    }
    scopes
}

fn rule(node: &Node<'_>) -> Option<Rule> {
    let fields = node.fields(&[&["subjects", "groups", "scopes"], &access::KEYS[..]].concat());
    let (subjects, groups, scopes) = (
        fields.list("subjects"),
        fields.list("groups"),
        scopes(&fields),
    );
    let lists = [
        ("subjects", &subjects),
        ("groups", &groups),
        ("scopes", &scopes),
    ];
    let given = || lists.iter().filter(|(key, _)| fields.get(key).is_some());
    node.expect(given().next(), "needs `subjects`, `groups` or `scopes`");
    // Taking out a list's last name leaves a rule for nobody.
    let access =
        access::read(node, &fields).filter(|_| given().all(|(_, list)| !list.is_empty()))?;
    Some(Rule {
        name: node.key.into(),
        subjects,
        groups,
        scopes,
        access,
    })
}
