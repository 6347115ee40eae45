//! OAuth access tokens. `tests/clients/test_oauth.py` has the real issuer and client.

use super::{
    web::{Visitor, answer, header, listen, stateless},
    *,
};
use crate::support::{FilesSite, STATELESS, assert_has, assert_lacks};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use ring::signature::{Ed25519KeyPair, KeyPair};

const RESOURCE: &str = "https://notes.example.com/mcp";
const METADATA: &str = "/.well-known/oauth-protected-resource/mcp";
const RULES: &str = "
[oauth.rules]
readers = { scopes = ['read'], plugins = ['*'] }
writers = { groups = ['editors'], scopes = ['write'], plugins = ['probe'], write = true }
ana = { subjects = ['ana'], plugins = ['notes'], write = true }
nobody = { subjects = [], scopes = ['read'], plugins = ['*'], write = true }
";

struct Issuer(FilesSite);

fn key(number: u8) -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(&[number; 32]).unwrap()
}

fn now() -> u64 {
    jsonwebtoken::get_current_timestamp()
}

impl Issuer {
    fn start() -> Self {
        let issuer = Self(FilesSite::start());
        issuer.publish(1);
        issuer
    }

    fn publish(&self, number: u8) {
        let metadata = json!({"issuer": self.0.url("/realm"), "jwks_uri": self.0.url("/keys")});
        self.0.put(
            "/realm/.well-known/openid-configuration",
            metadata.to_string(),
        );
        let own = json!({"kty": "OKP", "crv": "Ed25519", "kid": number.to_string(), "x": BASE64.encode(key(number).public_key())});
        self.0.put(
            "/keys",
            json!({"keys": [{"kty": "later"}, own]}).to_string(),
        );
    }

    fn world(&self, more: &str) -> World {
        let oauth = format!(
            "[oauth]\nissuer = '{}'\nresource = '{RESOURCE}'\n{RULES}",
            self.0.url("/realm")
        );
        world(&format!(
            "audit_log = 'audit.log'\n{}{more}{oauth}",
            probe_with_data()
        ))
    }

    /// `claims` replace the usual ones, and a null takes one out.
    fn signed(&self, header: Value, number: u8, claims: Value) -> String {
        let mut all = json!({"iss": self.0.url("/realm"), "aud": RESOURCE, "sub": "bo", "exp": now() + 3600, "scope": "read"});
        let fields = all.as_object_mut().unwrap();
        fields.extend(claims.as_object().unwrap().clone());
        fields.retain(|_, value| !value.is_null());
        let message = [header, all]
            .map(|part| BASE64.encode(part.to_string()))
            .join(".");
        format!(
            "{message}.{}",
            BASE64.encode(key(number).sign(message.as_bytes()))
        )
    }

    fn token(&self, number: u8, claims: Value) -> String {
        self.signed(
            json!({"alg": "EdDSA", "kid": number.to_string()}),
            number,
            claims,
        )
    }

    fn user(&self, site: &Site, claims: Value) -> Visitor {
        holder(site, &self.token(1, claims))
    }
}

fn holder(site: &Site, token: &str) -> Visitor {
    site.anonymous
        .with("authorization", &format!("Bearer {token}"))
}

fn editor(subject: &str) -> Value {
    json!({"sub": subject, "groups": ["editors"], "scope": "read write"})
}

#[test]
fn a_stranger_is_led_to_the_issuer_and_own_tokens_still_work() {
    let issuer = Issuer::start();
    let world = issuer.world(&token("a", "*", false));
    let site = Site::start(&world);
    let refused = site
        .anonymous
        .with("host", "notes.example.com")
        .initialize();
    let challenge =
        format!("Bearer resource_metadata=\"https://notes.example.com{METADATA}\", scope=\"read\"");
    assert_eq!(
        (
            refused.status().as_u16(),
            header(&refused, "www-authenticate")
        ),
        (401, challenge)
    );
    for path in [METADATA, METADATA.trim_end_matches("/mcp")] {
        let metadata = answer(site.anonymous.fetch("GET", path, ""));
        assert_eq!(metadata["resource"], RESOURCE);
        assert_eq!(
            metadata["authorization_servers"],
            json!([issuer.0.url("/realm")])
        );
    }
    assert_eq!(site.user("a").status(), 200);
    assert_eq!(issuer.0.requests(), [""; 0]);
    assert_has(&world.ok(&["doctor"]), "gives its keys");
}

#[test]
fn a_token_that_is_wrong_in_any_way_is_refused() {
    let issuer = Issuer::start();
    let world = issuer.world("");
    let site = Site::start(&world);
    let with = |claims| issuer.token(1, claims);
    let unsigned = issuer.signed(json!({"alg": "none"}), 1, json!({}));
    let cases = [
        (
            with(json!({"aud": "https://other.example.com/mcp"})),
            "another audience",
        ),
        (
            with(json!({"iss": "https://other.example.com"})),
            "another issuer",
        ),
        (with(json!({"exp": now() - 20})), "has expired"),
        (with(json!({"nbf": now() + 3000})), "not valid yet"),
        (with(json!({"exp": null})), "lacks"),
        (with(json!({"aud": null})), "no audience"),
        (with(json!({"sub": null})), "lacks"),
        (with(json!({"cnf": {"jkt": "a"}})), "bound to a key"),
        (
            unsigned[..=unsigned.rfind('.').unwrap()].into(),
            "algorithm",
        ),
        (
            issuer.signed(json!({"alg": "HS256", "kid": "1"}), 1, json!({})),
            "algorithm",
        ),
        (issuer.token(2, json!({})), "not signed by a key"),
        (
            issuer.signed(json!({"alg": "EdDSA", "kid": "1"}), 2, json!({})),
            "not signed by a key",
        ),
    ];
    for (token, why) in &cases {
        let refused = holder(&site, token).initialize();
        assert_eq!(refused.status(), 401, "{why}");
        assert_has(
            &header(&refused, "www-authenticate"),
            "error=\"invalid_token\"",
        );
        assert_has(&answer(refused).to_string(), why);
    }
    let good = with(json!({"aud": ["another", RESOURCE]}));
    assert_eq!(
        holder(&site, &good)
            .client(Profile::default())
            .ok("ping", json!({})),
        "pong"
    );
    let logs = world.read("audit.log") + &site.server.log();
    assert_has(&logs, "\"who\":\"oauth:bo\"");
    assert_lacks(&logs, "eyJ");
}

#[test]
fn rules_give_plugins_and_the_write_right_and_the_default_is_nothing() {
    let issuer = Issuer::start();
    let world = issuer.world("");
    let site = Site::start(&world);
    let refused = issuer.user(&site, json!({"scope": "profile"})).initialize();
    assert_eq!(refused.status(), 403);
    assert_has(
        &header(&refused, "www-authenticate"),
        "error=\"insufficient_scope\"",
    );
    for (claims, may_write) in [
        (json!({}), false),
        (json!({"scope": "read write"}), false),
        (json!({"groups": ["editors"]}), false),
        // Her right to write is for another plugin.
        (json!({"sub": "ana"}), false),
        (editor("bo"), true),
        (
            json!({"groups": "editors", "scope": null, "scp": ["write"]}),
            true,
        ),
    ] {
        for version in ERAS {
            let mut client = issuer
                .user(&site, claims.clone())
                .client(Profile::of(version));
            let written = client.call("write", json!({"path": "a.txt", "text": "new"}));
            assert_eq!(written["isError"] != true, may_write, "{claims} {written}");
            assert_eq!(
                client.tool_names().contains(&"only_when_writable".into()),
                may_write
            );
        }
    }
    assert_has(&world.ok(&["history"]), "oauth:bo");

    let call = stateless("tools/call", call("only_when_writable", json!({})));
    let step_up = issuer
        .user(&site, json!({"groups": ["editors"]}))
        .post(&call);
    assert_eq!(step_up.status(), 403);
    assert_has(
        &header(&step_up, "www-authenticate"),
        "scope=\"read write\"",
    );
    assert_ne!(issuer.user(&site, json!({})).post(&call).status(), 403);
}

#[test]
fn a_call_that_comes_while_its_plugin_compiles_is_told_which_scope_it_lacks() {
    let issuer = Issuer::start();
    let config = issuer.world("").read("config.toml");
    for has_session in [false, true] {
        let world = World::cold();
        let site = Site::start(world.write("data/a.txt", "first").config(&config));
        let editor = issuer.user(&site, json!({"groups": ["editors"]}));
        let params = call("only_when_writable", json!({}));
        let step_up = match has_session {
            false => editor.post(&stateless("tools/call", params)),
            true => editor.with("mcp-session-id", &editor.session()).post(
                &json!({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params}),
            ),
        };
        assert_eq!(step_up.status(), 403);
        assert_has(&header(&step_up, "www-authenticate"), "read write");
    }
}

#[test]
fn a_write_that_is_cancelled_while_its_plugin_compiles_never_runs() {
    let (issuer, world) = (Issuer::start(), World::cold());
    world.write("vault/a.md", "first").config(&format!(
        "plugins.notes.folders.vault = {{ path = 'vault', write = true }}\n\
         [oauth]\nissuer = '{}'\nresource = '{RESOURCE}'\n{RULES}",
        issuer.0.url("/realm")
    ));
    let site = Site::start(&world);
    let ana = issuer.user(&site, json!({"sub": "ana"}));
    let session = ana.with("mcp-session-id", &ana.session());
    let create = |id: &str| call("create_note", json!({"id": id, "text": "new"}));
    let request =
        json!({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": create("cancelled")});
    let cancel =
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}});
    std::thread::scope(|scope| {
        let sent = scope.spawn(|| session.post(&request).status());
        // The first of these may come before the call.
        while !sent.is_finished() {
            session.post(&cancel);
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
    });
    ana.post(&stateless("tools/call", create("kept")));
    let exists = ["kept", "cancelled"].map(|id| world.path(&format!("vault/{id}.md")).exists());
    assert_eq!(exists, [true, false]);
}

#[test]
fn a_session_and_a_request_state_follow_the_subject_and_rights_follow_the_token() {
    let issuer = Issuer::start();
    let world = issuer.world("");
    let site = Site::start(&world);
    let session = issuer.user(&site, editor("bo")).session();
    let params = call("write", json!({"path": "a.txt", "text": "new"}));
    let write = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params});
    let post = |claims| {
        issuer
            .user(&site, claims)
            .with("mcp-session-id", &session)
            .post(&write)
    };
    assert_eq!(post(editor("cy")).status(), 404);
    assert_has(&answer(post(json!({}))).to_string(), "may only read");
    assert_eq!(world.read("data/a.txt"), "first");
    answer(post(editor("bo")));
    assert_eq!(world.read("data/a.txt"), "new");

    let client = |claims| {
        issuer
            .user(&site, claims)
            .client(Profile::of(STATELESS).declaring("elicitation"))
    };
    let request = call("ask", asking("elicitation"));
    let asked = round(&mut client(json!({})), &request).unwrap();
    let next = next_round(&request, &asked, accept(json!({"name": "Bo"})));
    assert!(round(&mut client(json!({"sub": "cy"})), &next).is_err());
    assert_has(
        &round(&mut client(json!({"jti": "refreshed"})), &next)
            .unwrap()
            .to_string(),
        "Bo",
    );
}

#[test]
fn a_stream_ends_when_its_token_expires() {
    let issuer = Issuer::start();
    let world = issuer.world("");
    let site = Site::start(&world);
    issuer.user(&site, json!({})).status();
    let stream = issuer.user(&site, json!({"exp": now()})).post(&listen());
    assert_has(
        &stream
            .into_body()
            .read_to_string()
            .expect("the stream ends"),
        "acknowledged",
    );
}

#[test]
fn keys_are_cached_and_rotated_and_outlast_the_issuer() {
    let issuer = Issuer::start();
    let world = issuer.world(&token("a", "*", false));
    issuer.0.clear();
    let site = Site::start(&world);
    let status = |number| holder(&site, &issuer.token(number, json!({}))).status();
    assert_eq!((status(1), site.user("a").status()), (503, 200));
    assert_has(&world.fails(&["doctor"]), "cannot be had");

    issuer.publish(1);
    assert_eq!([status(1), status(1), status(1)], [200; 3]);
    assert_eq!(
        issuer
            .0
            .requests()
            .iter()
            .filter(|path| *path == "/keys")
            .count(),
        1
    );
    issuer.publish(2);
    assert_eq!([status(2), status(1)], [200, 401]);
    issuer.0.clear();
    assert_eq!([status(3), status(2)], [503, 200]);
}

#[test]
fn an_issuer_in_plain_http_and_a_rule_for_everyone_are_mistakes() {
    let said = world("[oauth]\nissuer = 'http://login.example.com'\nrules.all.plugins = ['*']")
        .fails(&["list"]);
    for part in ["only for loopback", "needs `resource`", "needs `subjects`"] {
        assert_has(&said, part);
    }
}

#[test]
fn a_user_has_the_folders_of_all_their_rules_and_no_others() {
    let issuer = Issuer::start();
    let world = issuer.world("");
    let rules = "
staff = { groups = ['staff'], plugins = ['probe'], folders = ['data/team'] }
cy = { subjects = ['cy'], plugins = ['probe'], write_folders = ['data/cy'] }
elsewhere = { subjects = ['cy'], plugins = ['notes'], write = true }";
    world.config(&(world.read("config.toml") + rules));
    for folder in ["team", "cy", "di"] {
        world.write(&format!("data/{folder}/a.txt"), "text");
    }
    let site = Site::start(&world);
    let client = |subject: &str| {
        let claims = json!({"sub": subject, "groups": ["staff"], "scope": null});
        issuer.user(&site, claims).client(Profile::default())
    };
    assert_eq!(
        client("di").ok("walk", json!({}))["paths"],
        json!(["team/a.txt"])
    );
    let mut cy = client("cy");
    assert_eq!(
        cy.ok("walk", json!({}))["paths"],
        json!(["cy/a.txt", "team/a.txt"])
    );
    cy.ok("write", json!({"path": "cy/b.txt", "text": "x"}));
    assert_has(
        &cy.fails("write", json!({"path": "team/b.txt", "text": "x"})),
        "only in cy",
    );
}

/// With `oauth` in place of the usual keys and rules. `ISSUER` in it stands for the issuer.
fn site_with(issuer: &Issuer, oauth: &str) -> (World, Site) {
    let world = world(&format!(
        "{}[oauth]\n{}",
        probe_with_data(),
        oauth.replace("ISSUER", &issuer.0.url("/realm"))
    ));
    let site = Site::start(&world);
    (world, site)
}

fn reason(user: &Visitor) -> String {
    answer(user.initialize())["error"]["message"].to_string()
}

#[test]
fn tokens_in_the_shape_of_entra_ids_work() {
    let issuer = Issuer::start();
    let (_world, site) = site_with(
        &issuer,
        "issuer = 'ISSUER'\nresource = 'https://notes.example.com/mcp'\naudience = 'client-id'\n[oauth.rules]\n\
         readers = { scopes = ['api://x/read'], groups = ['staff'], plugins = ['*'] }\n\
         writers = { scopes = ['write'], groups = ['staff'], plugins = ['*'], write = true }\n\
         [plugins.vault]\nbundled = 'notes'\nfolders.vault = { path = 'data', write = true }\n",
    );
    let user = |more: Value| {
        let mut claims =
            json!({"aud": "client-id", "scope": null, "scp": "read", "groups": ["staff"]});
        claims
            .as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        issuer.user(&site, claims)
    };
    assert_has(
        &header(&site.anonymous.initialize(), "www-authenticate"),
        "scope=\"api://x/read\"",
    );
    assert_eq!(user(json!({})).status(), 200);
    let write = stateless(
        "tools/call",
        json!({"name": "create_note", "arguments": {"id": "new"}}),
    );
    let refused = user(json!({})).post(&write);
    assert_has(
        &header(&refused, "www-authenticate"),
        "scope=\"api://x/read api://x/write\"",
    );
    assert_eq!(
        user(json!({"scp": "read write"})).post(&write).status(),
        200
    );

    assert_has(&reason(&user(json!({"scp": null}))), "is an ID token");
    assert_has(
        &reason(&user(
            json!({"groups": null, "_claim_names": {"groups": "src1"}}),
        )),
        "too many",
    );
}

#[test]
fn entra_ids_scopes_match_under_any_prefix_and_a_missing_role_or_audience_is_named() {
    let issuer = Issuer::start();
    let (_world, site) = site_with(
        &issuer,
        "issuer = 'ISSUER'\nresource = 'https://notes.example.com/mcp'\naudience = 'client-id'\n\
         groups_claim = 'roles'\nscopes = ['api://x/.default']\n[oauth.rules]\n\
         all = { scopes = ['client-id/a', 'https://notes.example.com/mcp/b', 'other/c'], plugins = ['*'] }\n",
    );
    let user = |aud: Value, scp| issuer.user(&site, json!({"aud": aud, "scope": null, "scp": scp}));
    let statuses = ["a", "b", "c"].map(|scp| user("client-id".into(), scp).status());
    assert_eq!(statuses, [200, 200, 403]);
    assert_has(&reason(&user(Value::Null, "a")), "names no audience");

    let (_world, site) = site_with(
        &issuer,
        "issuer = 'ISSUER'\nresource = 'https://notes.example.com/mcp'\ngroups_claim = 'roles'\n\
         rules.staff = { groups = ['Staff'], plugins = ['*'] }\n",
    );
    assert_has(
        &reason(&issuer.user(&site, json!({"hasgroups": true}))),
        "no rule",
    );
}

#[test]
fn tokens_in_the_shapes_of_keycloaks_and_auth0s_work_for_a_bare_host() {
    let issuer = Issuer::start();
    let (_world, site) = site_with(
        &issuer,
        "issuer = 'ISSUER'\nresource = 'https://notes.example.com'\ngroups_claim = 'realm_access.roles'\n[oauth.rules]\n\
         staff = { groups = ['staff'], plugins = ['*'] }\nreaders = { scopes = ['notes:read'], plugins = ['*'] }\n",
    );
    let resource = "https://notes.example.com";
    assert_eq!(
        answer(site.anonymous.fetch("GET", METADATA, ""))["resource"],
        resource
    );
    let keycloak = |kind| json!({"typ": kind, "aud": [resource, "account"], "realm_access": {"roles": ["staff"]}});
    assert_eq!(issuer.user(&site, keycloak("Bearer")).status(), 200);
    assert_has(
        &reason(&issuer.user(&site, keycloak("ID"))),
        "is an ID token",
    );
    let auth0 = json!({"sub": "auth0|1", "aud": format!("{resource}/"), "azp": "client", "scope": "openid notes:read"});
    assert_eq!(issuer.user(&site, auth0).status(), 200);
}

#[test]
fn an_issuer_that_differs_by_a_slash_is_named_as_the_cause() {
    let issuer = Issuer::start();
    let (_world, site) = site_with(
        &issuer,
        &format!("issuer = 'ISSUER/'\nresource = '{RESOURCE}'\n{RULES}"),
    );
    assert_has(
        &reason(&issuer.user(&site, json!({}))),
        "the same to the letter",
    );
}
