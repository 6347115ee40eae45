//! Registries that want a login, and Docker's config as people have it.

use super::*;

const MANIFEST: &str = "/v2/team/probe/manifests/1";

/// Only the repository challenges. It gives what the command printed, and the token service's request.
fn pull(world: &World, docker_config: Option<Value>) -> (String, String) {
    let registry = Registry::start();
    let site = &registry.0;
    registry.push(&probe());
    site.put("/v2/", "{}");
    site.put("/token", r#"{"access_token": "granted"}"#);
    let challenge = format!(
        "401 No\r\nwww-authenticate: Bearer realm=\"{}\",service=\"own\"",
        site.url("/token")
    );
    site.put_once(MANIFEST, raw_answer(&challenge, b""));
    site.put_once("/token", raw_answer("503 Busy", b""));
    if let Some(config) = docker_config {
        world.write(
            "home/.docker/config.json",
            config.to_string().replace("HOST", &site.address),
        );
    }
    let mut command = world.command(&words(&registry.add(":1", "").replace("add", "inspect")));
    let ran = command.env("PATH", world.path("bin")).output().unwrap();
    let (said, heads) = (
        String::from_utf8_lossy(&ran.stderr).into_owned(),
        site.heads(),
    );
    assert!(ran.status.success(), "{said}");
    assert_has(heads.last().unwrap(), "authorization: Bearer granted");
    (
        said,
        heads
            .into_iter()
            .rfind(|head| head.contains("/token?"))
            .unwrap(),
    )
}

fn basic(login: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(login))
}

#[test]
fn a_stored_login_is_sent_and_none_is_no_warning() {
    let world = world();
    for config in [None, Some(json!({"auths": {"HOST": {"auth": ""}}}))] {
        let (said, request) = pull(&world, config);
        assert_lacks(&said, "login");
        assert_lacks(&request, "authorization");
    }
    let (_, request) = pull(
        &world,
        Some(json!({"auths": {"HOST": {"auth": BASE64_STANDARD.encode("ana:own")}}})),
    );
    assert_has(&request, &basic("ana:own"));
}

#[cfg(unix)]
#[test]
fn a_credential_helper_wins_over_an_old_login_and_its_failure_is_shown() {
    let world = world();
    let config = json!({"credsStore": "own", "auths": {"HOST": {"auth": BASE64_STANDARD.encode("ana:old")}}});
    let with_helper = |line: &str| {
        world.write(
            "bin/docker-credential-own",
            format!("#!/bin/sh\nread server\n{line}\n"),
        );
        set_mode(&world.path("bin/docker-credential-own"), 0o755);
        pull(&world, Some(config.clone()))
    };
    assert_has(
        &with_helper(r#"echo '{"Username": "ana", "Secret": "new"}'"#).1,
        &basic("ana:new"),
    );
    assert_has(
        &with_helper("echo the keyring is locked; exit 1").0,
        "the keyring is locked",
    );
}
