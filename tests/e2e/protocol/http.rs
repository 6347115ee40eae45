//! The HTTP endpoint: who reaches it, its limits, and how it stops.

use super::{
    web::{answer, header, listen, stateless},
    *,
};
use crate::support::{PATIENCE, assert_has, eventually};
use std::{
    io::{Read, Write},
    net::{TcpListener, TcpStream},
};

fn connect(site: &Site) -> TcpStream {
    let stream = TcpStream::connect(site.anonymous.origin.trim_start_matches("http://")).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream
}

#[test]
fn only_known_hosts_and_origins_are_served() {
    let listed = "[http]\nhosts = [\"notes.example\"]\norigins = [\"https://app.example\"]\n";
    let world = world(&(probe() + listed));
    let site = Site::start(&world);
    for (name, value, status) in [
        ("host", "localhost:1234", 200),
        ("host", "notes.example", 200),
        ("host", "evil.example", 403),
        ("origin", &site.anonymous.origin, 200),
        ("origin", "https://app.example", 200),
        ("origin", "https://app.example:8443", 403),
        ("origin", "https://evil.example", 403),
        ("origin", "null", 403),
    ] {
        let visitor = site.anonymous.with(name, value);
        assert_eq!(visitor.status(), status, "{name}: {value}");
        let response = visitor.initialize();
        assert_eq!(response.status(), status, "{name}: {value}");
        if status == 403 {
            assert_has(&answer(response).to_string(), &format!("http.{name}s"));
        }
    }
}

#[test]
fn a_page_on_a_listed_origin_passes_the_browsers_checks() {
    let listed = "[http]\norigins = [\"https://app.example\"]\n";
    let world = world(&(probe() + listed + &token("a", "*", false)));
    let site = Site::start(&world);
    let preflight = |origin| {
        let page = site.anonymous.with("origin", origin);
        let page = page.with("access-control-request-headers", "authorization");
        page.fetch("OPTIONS", "/mcp", "")
    };
    let allowed = preflight("https://app.example");
    assert_eq!(allowed.status(), 204);
    assert_eq!(
        header(&allowed, "access-control-allow-headers"),
        "authorization"
    );
    assert_eq!(preflight("https://evil.example").status(), 403);
    let opened = site.user("a").with("origin", "https://app.example");
    assert_eq!(
        header(&opened.initialize(), "access-control-allow-origin"),
        "https://app.example"
    );
}

#[test]
fn a_bad_or_oversized_body_is_refused() {
    let world = world(&format!("limits.message_size = \"4KiB\"\n{}", probe()));
    let site = Site::start(&world);
    let log = |size| {
        stateless(
            "tools/call",
            call("log", json!({"message": "a".repeat(size)})),
        )
    };
    assert_eq!(site.anonymous.post(&log(3000)).status(), 200);
    let refused = site.anonymous.post(&log(5000));
    assert_eq!(refused.status(), 413);
    assert_has(&answer(refused).to_string(), "limits.message_size");
    for (body, code) in [("{oops", -32700), ("[]", -32600), (r#"{"id":1}"#, -32600)] {
        let refused = site.anonymous.fetch("POST", "/mcp", body);
        assert_eq!(refused.status(), 400);
        assert_eq!(answer(refused)["error"]["code"], code);
    }
}

#[test]
fn a_wrong_handshake_says_what_it_lacks() {
    let world = world(NO_BUNDLED);
    let hello = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}});
    let refused = answer(Site::start(&world).anonymous.post(&hello));
    assert_eq!(refused["error"]["code"], -32602);
    assert_has(&refused.to_string(), "protocolVersion");
}

#[test]
fn a_session_with_no_stream_of_its_own_still_gets_logs() {
    let world = world(&probe());
    let site = Site::start(&world);
    let session = site.anonymous.session();
    let params = call("log", json!({"message": "hello"}));
    let request = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params});
    let response = site
        .anonymous
        .with("mcp-session-id", &session)
        .post(&request);
    let events = response.into_body().read_to_string().unwrap();
    assert_has(events.split_once("\"result\"").unwrap().0, "hello");
}

#[test]
fn a_header_must_agree_with_its_argument() {
    // The first request comes while the plugin compiles.
    let world = World::cold();
    let site = Site::start(world.config(&conformance()));
    let request = stateless(
        "tools/call",
        call("routed_by_header", json!({"region": "north"})),
    );
    let post = |region| {
        answer(
            site.anonymous
                .with("mcp-param-region", region)
                .post(&request),
        )
    };
    assert_eq!(post("south")["error"]["code"], -32020);
    assert_eq!(post("north")["result"]["content"][0]["text"], "north");
}

#[test]
fn each_token_has_so_many_sessions_and_listens() {
    let tokens = token("a", "*", false) + &token("b", "*", false);
    let world = world(&(probe() + "[http]\nmax_sessions = 2\n" + &tokens));
    let site = Site::start(&world);
    let user = site.user("a");
    let (session, stream) = (user.session(), user.post(&listen()));
    assert_eq!(stream.status(), 200);
    assert_eq!(user.initialize().status(), 429);
    let refused = user.post(&listen());
    assert_eq!(refused.status(), 429);
    assert_eq!(answer(refused)["id"], listen()["id"]);
    assert_eq!(user.status(), 200);
    assert_eq!(site.user("b").initialize().status(), 200);

    let session = user.with("mcp-session-id", &session);
    assert_eq!(session.fetch("DELETE", "/mcp", "").status(), 204);
    assert_eq!(session.fetch("GET", "/mcp", "").status(), 404);
    assert_eq!(user.initialize().status(), 200);
    drop(stream);
    eventually("the listen's place is free", || {
        user.initialize().status() == 200
    });
}

#[cfg(unix)]
#[test]
fn sigterm_lets_calls_under_way_finish_and_takes_no_more() {
    use crate::support::STATELESS;
    use rustix::process::{Pid, Signal, kill_process};
    let world = world(&probe());
    let mut site = Site::start(&world);
    let health = || site.anonymous.fetch("GET", "/health", "").status();
    assert_eq!(health(), 200);
    let mut listener = site.client(Profile::of(STATELESS));
    listener.subscribe(&[]);
    let spinning = spin(&mut listener, Some(1500));
    let mut asked = site.client(Profile::default().declaring("elicitation"));
    let waiting = asked.send_call("ask", asking("elicitation"));
    while asked.asked.is_empty() {
        asked.receive();
    }

    kill_process(Pid::from_child(&site.server.child), Signal::TERM).unwrap();
    eventually("health says draining", || health() == 503);
    assert_eq!(site.anonymous.status(), 503);
    let result = json!({"action": "decline"});
    let reply = json!({"jsonrpc": "2.0", "id": asked.asked[0]["id"], "result": result});
    (asked.wire.send)(&reply.to_string());
    let answered = asked.wait(&waiting).unwrap();
    assert_eq!(answered["structuredContent"]["answers"][0], result);
    assert_eq!(
        listener.wait(&spinning).unwrap()["content"][0]["text"],
        "done"
    );
    assert!(site.server.child.wait().unwrap().success());
}

#[test]
fn any_address_but_loopback_is_refused_without_a_token() {
    // The port is taken, so this test cannot open one to the network even if the check is broken.
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("0.0.0.0:{}", taken.local_addr().unwrap().port());
    let error = world(NO_BUNDLED).fails(&["serve", "--http", &address]);
    assert_has(&error, "not a loopback address");
    assert_has(&error, "notedock token add");
}

#[test]
fn a_connection_that_never_finishes_its_headers_is_closed() {
    let world = world(&probe());
    let site = Site::start(&world);
    let (silent, mut slow) = (connect(&site), connect(&site));
    slow.write_all(b"POST /mcp HTTP/1.1\r\nHost: localhost\r\n")
        .unwrap();
    for mut stream in [silent, slow] {
        stream.read_to_end(&mut vec![]).unwrap();
    }
}

#[test]
fn a_client_that_sends_all_before_it_reads_gets_its_refusal_and_keeps_its_connection() {
    let config = "limits.message_size = \"4KiB\"\n".to_owned() + &probe() + &token("a", "*", false);
    let world = world(&config);
    let site = Site::start(&world);
    // It is more than the sockets' buffers hold.
    let body = vec![b' '; 8 << 20];
    for (path, extra, status) in [
        ("/mcp", "Authorization: Bearer wrong", 401),
        ("/mcp", "Origin: https://evil.example", 403),
        ("/sse", "Authorization: Bearer a-secret", 404),
        ("/health", "Authorization: Bearer a-secret", 405),
        ("/mcp", "Authorization: Bearer a-secret", 413),
    ] {
        let (mut stream, mut answers, length) = (connect(&site), String::new(), body.len());
        let head = format!(
            "POST {path} HTTP/1.1\r\nHost: localhost\r\n{extra}\r\nContent-Length: {length}\r\n\r\n"
        );
        let next = b"GET /health HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
        for bytes in [head.as_bytes(), &body, next] {
            stream.write_all(bytes).unwrap();
        }
        stream.read_to_string(&mut answers).unwrap();
        assert!(
            answers.starts_with(&format!("HTTP/1.1 {status}")),
            "{answers}"
        );
        assert_has(&answers, "HTTP/1.1 200");
    }
}

#[test]
fn a_refused_request_whose_body_never_ends_is_answered_and_closed() {
    let world = world(&(probe() + &token("a", "*", false)));
    let site = Site::start(&world);
    let (mut stream, mut answer) = (connect(&site), String::new());
    stream
        .write_all(b"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
        .unwrap();
    stream.read_to_string(&mut answer).unwrap();
    assert_has(&answer, "HTTP/1.1 401");
    assert_has(&answer, "connection: close");
}

#[test]
fn a_refused_body_is_not_invited_and_a_broken_one_is_not_called_too_large() {
    let world = world(&(probe() + &token("a", "*", false)));
    let site = Site::start(&world);
    for (rest, status) in [
        ("Expect: 100-continue\r\nContent-Length: 9\r\n\r\n", 401),
        (
            "Authorization: Bearer a-secret\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n",
            400,
        ),
    ] {
        let (mut stream, mut answer) = (connect(&site), String::new());
        let request = format!("POST /mcp HTTP/1.1\r\nHost: localhost\r\n{rest}");
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_string(&mut answer).unwrap();
        assert!(
            answer.starts_with(&format!("HTTP/1.1 {status}")),
            "{answer}"
        );
    }
}
