//! A server on a loopback port, and Streamable HTTP as a `Wire`.

use crate::support::{Client, PATIENCE, Profile, Server, Wire, World, eventually};
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::{
    io::{BufRead, BufReader},
    sync::{Arc, mpsc},
    thread,
};
use ureq::{Body, http};

pub type Response = http::Response<Body>;

pub struct Site {
    pub server: Server,
    pub anonymous: Visitor,
}

/// The headers that one user sends with each request.
#[derive(Clone)]
pub struct Visitor {
    pub origin: String,
    headers: Vec<(String, String)>,
}

impl Site {
    pub fn start(world: &World) -> Self {
        let mut server = Server::start(world.command(&["serve", "--http", "127.0.0.1:0"]));
        eventually("the server listens", || {
            assert_eq!(server.child.try_wait().unwrap(), None);
            server.log().contains("/mcp\n")
        });
        let log = server.log();
        let origin = log[log.find("http://").unwrap()..log.find("/mcp\n").unwrap()].into();
        let headers = vec![];
        Self {
            server,
            anonymous: Visitor { origin, headers },
        }
    }

    pub fn client(&self, profile: Profile) -> Client {
        self.anonymous.client(profile)
    }

    /// The holder of the token with this name.
    pub fn user(&self, name: &str) -> Visitor {
        self.anonymous
            .with("authorization", &format!("Bearer {name}-secret"))
    }
}

impl Visitor {
    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut visitor = self.clone();
        visitor.headers.push((name.into(), value.into()));
        visitor
    }

    pub fn fetch(&self, method: &str, path: &str, body: &str) -> Response {
        let mut request = http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.origin))
            .header("accept", "application/json, text/event-stream")
            .header("content-type", "application/json");
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .timeout_global(Some(PATIENCE));
        let agent = config.build().new_agent();
        match method {
            "POST" => agent.run(request.body(body).unwrap()).unwrap(),
            _ => agent.run(request.body(()).unwrap()).unwrap(),
        }
    }

    /// Posts a message, with the headers that 2026-07-28 derives from it.
    pub fn post(&self, message: &Value) -> Response {
        let params = &message["params"];
        let derived = [
            (
                "mcp-protocol-version",
                &params["_meta"]["io.modelcontextprotocol/protocolVersion"],
            ),
            ("mcp-method", &message["method"]),
            ("mcp-name", params.get("uri").unwrap_or(&params["name"])),
        ];
        let mut visitor = self.clone();
        for (name, value) in derived.iter().filter(|_| derived[0].1.is_string()) {
            if let Some(value) = value.as_str() {
                visitor = visitor.with(name, value);
            }
        }
        visitor.fetch("POST", "/mcp", &message.to_string())
    }

    /// The status of a request that needs no session.
    pub fn status(&self) -> u16 {
        let list = stateless("tools/list", json!({}));
        self.post(&list).status().into()
    }

    pub fn initialize(&self) -> Response {
        let info = json!({"name": "tests", "version": "1"});
        let params =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info});
        self.post(&json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}))
    }

    /// Opens a session, and gives its id.
    pub fn session(&self) -> String {
        let id = header(&self.initialize(), "mcp-session-id");
        let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        assert_eq!(self.with("mcp-session-id", &id).post(&ready).status(), 202);
        id
    }

    pub fn client(&self, profile: Profile) -> Client {
        Client::new(self.wire(), profile)
    }

    fn wire(&self) -> Wire {
        let (sender, incoming) = mpsc::channel();
        let (mut visitor, mut has_session) = (self.clone(), false);
        let hung_up = Arc::<Mutex<Vec<Value>>>::default();
        let send = move |line: &str| {
            let message: Value = serde_json::from_str(line).unwrap();
            let (sender, hung_up, id) = (sender.clone(), hung_up.clone(), message["id"].clone());
            // With no session, a client cancels by hanging up.
            if message["method"] == "notifications/cancelled" && !has_session {
                return hung_up.lock().push(message["params"]["requestId"].clone());
            }
            let forward = move |response| {
                let wanted = messages(response).take_while(|_| !hung_up.lock().contains(&id));
                wanted.for_each(|message| drop(sender.send(message)));
            };
            match message["method"].as_str() {
                Some("initialize") => {
                    let response = visitor.post(&message);
                    visitor = visitor.with("mcp-session-id", &header(&response, "mcp-session-id"));
                    has_session = true;
                    forward(response);
                }
                Some("notifications/initialized") => {
                    assert_eq!(visitor.post(&message).status(), 202);
                    let stream = visitor.fetch("GET", "/mcp", "");
                    thread::spawn(move || forward(stream));
                }
                Some(_) if message.get("id").is_some() => {
                    let visitor = visitor.clone();
                    thread::spawn(move || forward(visitor.post(&message)));
                }
                _ => assert_eq!(visitor.post(&message).status(), 202),
            }
        };
        Wire {
            send: Box::new(send),
            incoming,
            server: None,
        }
    }
}

/// A 2026-07-28 request from a client with no capabilities.
pub fn stateless(method: &str, mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": params})
}

pub fn listen() -> Value {
    let wanted = json!({"notifications": {"toolsListChanged": true}});
    stateless("subscriptions/listen", wanted)
}

#[track_caller]
pub fn header(response: &Response, name: &str) -> String {
    response.headers()[name].to_str().unwrap().into()
}

/// The messages in a body, be it JSON or a stream of events.
fn messages(response: Response) -> impl Iterator<Item = String> {
    let lines = BufReader::new(response.into_body().into_reader()).lines();
    lines
        .map_while(Result::ok)
        .map(|line| line.trim_start_matches("data:").trim().to_string())
        .filter(|line| line.starts_with('{'))
}

/// Reads a body to its end, and gives its last message.
pub fn answer(response: Response) -> Value {
    serde_json::from_str(&messages(response).last().unwrap()).unwrap()
}
