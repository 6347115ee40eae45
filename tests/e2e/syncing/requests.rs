//! Queries by POST, credentials, sign-ins and pace. `tests/clients/test_oauth.py` has the real provider.

use super::{service::Service, *};
use crate::protocol::web::Site;
use std::io::{BufRead, BufReader};

fn send(client: &mut Client, method: &str, url: String) -> String {
    said(client, "send", json!({"method": method, "url": url}))
}

fn fine() -> Service {
    Service::start(|_| ("200 OK", "fine".into()))
}

#[test]
fn a_reader_may_post_only_to_a_granted_query() {
    let (world, service) = (World::new(), fine());
    let origin = &service.origin;
    let keys = format!(
        "http.api = ['{origin}']\nqueries.search = ['{origin}/search', '{origin}/tables/*/query']"
    );
    let site = Site::start(world.config(&(entry(&keys) + &token_for("ana", ""))));
    let mut client = site.user("ana").client(Profile::default());
    for path in ["/search?page=2", "/tables/a-1/query"] {
        assert_eq!(
            send(&mut client, "POST", format!("{origin}{path}")),
            "200 fine"
        );
    }
    for path in [
        "/pages",
        "/search/all",
        "/tables/a/b/query",
        "/tables/..%2Fpages/query",
        "/tables/a;x/query",
    ] {
        assert_has(
            &send(&mut client, "POST", format!("{origin}{path}")),
            "granted under `queries`",
        );
    }
    assert_has(
        &send(&mut client, "DELETE", format!("{origin}/search")),
        "may only read",
    );
    let overridden = json!({"method": "POST", "url": format!("{origin}/search"), "header": "X-HTTP-Method-Override"});
    assert_has(&said(&mut client, "send", overridden), "may only read");
    assert_eq!(service.take().len(), 2);
}

#[test]
fn a_credential_goes_only_to_its_origin() {
    let (world, own, other) = (World::new(), fine(), fine());
    let keys = format!(
        "http.api = ['{0}', '{1}']\ncredentials.token = {{ file = 'key', origin = '{0}', header = 'X-Key' }}",
        own.origin, other.origin
    );
    let mut client = world
        .write("key", "sesame\n")
        .config(&entry(&keys))
        .serve(&[]);
    for service in [&own, &other] {
        send(&mut client, "GET", service.origin.clone());
    }
    assert_has(&own.take()[0].head, "x-key: sesame");
    assert_lacks(&other.take()[0].head, "sesame");
    assert_has(
        &send(&mut client, "TRACE", own.origin.clone()),
        "would show the plugin",
    );
}

#[test]
fn requests_keep_their_pace_and_stop_when_the_server_asks() {
    let world = World::new();
    let service = Service::start(|asked| match &*asked.line {
        "GET /busy" => ("429 Busy\r\nretry-after: 600", String::new()),
        _ => ("200 OK", String::new()),
    });
    let origin = &service.origin;
    let mut client = world
        .config(&entry(&format!(
            "http.api = ['{origin}']\nlimits.http_rate = 2"
        )))
        .serve(&[]);
    let start = std::time::Instant::now();
    for path in ["/a", "/b", "/busy"] {
        send(&mut client, "GET", format!("{origin}{path}"));
    }
    assert_has(
        &send(&mut client, "GET", format!("{origin}/c")),
        "has asked for no requests",
    );
    let asked = service.take();
    assert_eq!(asked.len(), 3);
    // A slow machine only makes this truer.
    assert!(asked[2].at - start >= std::time::Duration::from_secs(1));
}

#[test]
fn a_sign_in_is_kept_and_renewed_and_a_forged_answer_is_ignored() {
    let world = World::new();
    let service = Service::start(|asked| match &*asked.line {
        "POST /token" if asked.body.contains("code=good") => (
            "200 OK",
            r#"{"access_token": "old", "refresh_token": "again"}"#.into(),
        ),
        "POST /token" if asked.body.contains("refresh_token=again") => {
            ("200 OK", r#"{"access_token": "new"}"#.into())
        }
        _ if asked.head.contains("Bearer new") => ("200 OK", "welcome".into()),
        _ => ("401 No", String::new()),
    });
    let origin = &service.origin;
    world.config(&entry(&format!(
        "http.api = ['{origin}']\ncredentials.token = {{ login = true }}"
    )));
    let mut client = world.serve(&[]);
    assert_has(
        &send(&mut client, "GET", origin.clone()),
        "notedock plugin login latest",
    );

    let line = format!(
        "plugin login latest --client-id own --authorize-url {origin}/sign-in --token-url {origin}/token"
    );
    let mut command = world.command(&Vec::from_iter(line.split(' ')));
    let mut login = command
        .stdin(std::process::Stdio::null())
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(login.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    let url = url::Url::parse(&lines.nth(1).unwrap()).unwrap();
    let field = |name: &str| {
        url.query_pairs()
            .find(|(own, _)| own == name)
            .unwrap()
            .1
            .into_owned()
    };
    let come_back = |query: String| {
        ureq::get(format!("{}?{query}", field("redirect_uri")))
            .config()
            .proxy(None)
            .build()
            .call()
    };
    assert!(come_back("code=evil&state=guess".into()).is_err());
    come_back(format!("code=good&state={}", field("state"))).ok();
    assert!(login.wait().unwrap().success());

    for _ in 0..2 {
        assert_eq!(
            send(&mut client, "GET", format!("{origin}/me")),
            "200 welcome"
        );
    }
    let lines = Vec::from_iter(service.take().into_iter().map(|asked| asked.line));
    assert_eq!(
        lines,
        [
            "POST /token",
            "GET /me",
            "POST /token",
            "GET /me",
            "GET /me"
        ]
    );
    let stored = "state/sign-ins/latest/token.json";
    #[cfg(unix)]
    assert_eq!(mode(&world.path(stored)), 0o600);

    let moved = fine();
    world.config(&entry(&format!(
        "http.api = ['{}']\ncredentials.token = {{ login = true }}",
        moved.origin
    )));
    assert_has(
        &send(&mut world.serve(&[]), "GET", moved.origin.clone()),
        "nobody has signed in",
    );
    world.ok(&["plugin", "remove", "latest"]);
    assert!(!world.path(stored).exists());
}
