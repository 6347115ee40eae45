//! Outbound HTTP. Every URL here is of a loopback server that the test started.

use super::rig::*;
use crate::support::*;
use serde_json::json;
use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
};

struct Site {
    origin: String,
    /// The head of each request, in lower case.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Site {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let seen = requests.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let seen = seen.clone();
                std::thread::spawn(move || answer(stream, &seen));
            }
        });
        Self { origin, requests }
    }

    fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    fn granted(&self, more: &str) -> World {
        world(&format!("http.web = ['{}']\n{more}", self.origin))
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

/// `/to/URL` redirects, `/large` is 100 kB, `/silent` never answers and `/stalls` never finishes.
fn answer(mut stream: TcpStream, seen: &Mutex<Vec<String>>) -> std::io::Result<usize> {
    let mut reader = BufReader::new(stream.try_clone()?);
    let lines = (&mut reader).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let head = head.join("\n").to_lowercase();
    seen.lock().unwrap().push(head.clone());
    let length = head
        .lines()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    reader.read_exact(&mut vec![0; length.unwrap_or(0)])?;
    let ok = |length: usize, body: &str| {
        format!("HTTP/1.1 200 OK\r\ncontent-length: {length}\r\n\r\n{body}")
    };
    let response = match head.split(' ').nth(1).unwrap_or_default() {
        "/silent" => String::new(),
        "/stalls" => ok(100, "part"),
        "/large" => ok(100_000, &"x".repeat(100_000)),
        path => match path.strip_prefix("/to/") {
            Some(to) => {
                format!("HTTP/1.1 302 Found\r\nlocation: {to}\r\ncontent-length: 0\r\n\r\n")
            }
            None => ok(5, "hello"),
        },
    };
    stream.write_all(response.as_bytes())?;
    reader.read_to_end(&mut vec![])
}

#[test]
fn only_a_granted_origin_is_reached() {
    let (site, other) = (Site::start(), Site::start());
    let world = site.granted("");
    let mut client = world.serve(&[]);
    assert_eq!(
        client.ok("fetch_url", json!({"url": site.url("/a?b=c")}))["body"],
        "hello"
    );
    assert_has(&site.requests()[0], "get /a?b=c http/1.1");
    assert_has(
        &site.requests()[0],
        &site.origin.replace("http://", "host: "),
    );
    for url in [other.url("/"), site.url("/").replace("http:", "https:")] {
        client.refuses("fetch_url", json!({"url": url}), "is not granted");
    }
    assert_eq!((site.requests().len(), other.requests().len()), (1, 0));
}

#[test]
fn no_origin_is_reached_without_a_grant() {
    let (site, world) = (Site::start(), world(""));
    world
        .serve(&[])
        .refuses("fetch_url", json!({"url": site.url("/")}), "is not granted");
    assert!(site.requests().is_empty());
}

#[test]
fn a_redirect_is_checked_like_any_request() {
    let (site, other) = (Site::start(), Site::start());
    let world = site.granted("");
    let mut client = world.serve(&[]);
    let to = |target: &Site| json!({"url": site.url(&format!("/to/{}", target.url("/")))});
    assert_eq!(client.ok("fetch_url", to(&site))["body"], "hello");
    client.refuses("fetch_url", to(&other), "is not granted");
    assert!(other.requests().is_empty());
}

#[test]
fn a_plugin_cannot_name_another_host_or_open_a_tunnel() {
    let site = Site::start();
    let world = site.granted("");
    let mut client = world.serve(&[]);
    let disguised = json!({"url": site.url("/"), "headers": {"host": "other.invalid"}});
    client.refuses("fetch_url", disguised, "`host`");
    client.refuses(
        "fetch_url",
        json!({"url": site.url("/"), "method": "CONNECT"}),
        "denied",
    );
    assert!(site.requests().is_empty());
}

#[test]
fn bodies_meet_the_size_limit_both_ways() {
    let site = Site::start();
    let world = site.granted("limits.http_size = '50kB'");
    let mut client = world.serve(&[]);
    let post = |bytes: usize| json!({"url": site.url("/"), "method": "POST", "body": "x", "repeat": bytes});
    assert_eq!(client.ok("fetch_url", post(50_000))["status"], 200);
    client.refuses("fetch_url", post(100_000), "too-large");
    client.refuses("fetch_url", json!({"url": site.url("/large")}), "size");
}

#[test]
fn a_slow_server_meets_the_time_limit() {
    let site = Site::start();
    let world = site.granted("limits.http_time = '300ms'");
    let mut client = world.serve(&[]);
    for path in ["/silent", "/stalls"] {
        client.refuses("fetch_url", json!({"url": site.url(path)}), " time");
    }
}
