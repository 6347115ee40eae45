//! An MCP client that speaks either era, and answers questions from a script.

use super::{PATIENCE, SESSIONS, STATELESS, Server};
use serde_json::{Value, json};
use std::{
    collections::{HashMap, VecDeque},
    sync::mpsc::Receiver,
};

/// Messages to and from a server, one JSON text each.
pub struct Wire {
    pub send: Box<dyn FnMut(&str) + Send>,
    pub incoming: Receiver<String>,
    pub server: Option<Server>,
}

/// What kind of client to be.
#[derive(Clone)]
pub struct Profile {
    pub version: &'static str,
    pub capabilities: Value,
    /// The answer to `roots/list`. With none, the client stays silent.
    pub roots: Option<Vec<String>>,
}

impl Default for Profile {
    fn default() -> Self {
        Self::of(SESSIONS)
    }
}

impl Profile {
    pub fn of(version: &'static str) -> Self {
        Self {
            version,
            capabilities: json!({}),
            roots: None,
        }
    }

    /// Declares "elicitation", "sampling" or "roots".
    pub fn declaring(mut self, capability: &str) -> Self {
        self.capabilities[capability] = json!({});
        self
    }

    pub fn with_roots(self, uris: &[String]) -> Self {
        Self {
            roots: Some(uris.into()),
            ..self.declaring("roots")
        }
    }
}

pub struct Client {
    pub wire: Wire,
    pub profile: Profile,
    /// The result of `initialize`.
    pub greeting: Value,
    /// Results for elicitation and sampling, in the order asked. With none left, the client is silent.
    pub answers: VecDeque<Value>,
    /// Every question so far, as `{method, params}`.
    pub asked: Vec<Value>,
    /// Those that `notification` has not taken.
    pub notifications: Vec<Value>,
    responses: HashMap<String, Value>,
    next_id: u64,
}

impl Client {
    pub fn new(wire: Wire, profile: Profile) -> Self {
        let (answers, asked, notifications, responses) = Default::default();
        let mut client = Self {
            wire,
            profile,
            greeting: Value::Null,
            answers,
            asked,
            notifications,
            responses,
            next_id: 0,
        };
        if !client.is_stateless() {
            let Profile {
                version,
                capabilities,
                ..
            } = client.profile.clone();
            let info = json!({"name": "tests", "version": "1"});
            let hello = json!({"protocolVersion": version, "capabilities": capabilities, "clientInfo": info});
            client.greeting = client.request("initialize", hello).unwrap();
            assert_eq!(client.greeting["protocolVersion"], version);
            client.notify("notifications/initialized", json!({}));
        }
        client
    }

    pub fn is_stateless(&self) -> bool {
        self.profile.version == STATELESS
    }

    pub fn server(&mut self) -> &mut Server {
        self.wire.server.as_mut().unwrap()
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        (self.wire.send)(
            &json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string(),
        );
    }

    /// Sends a request, and gives its id for `wait`.
    pub fn send(&mut self, method: &str, mut params: Value) -> Value {
        if self.is_stateless() {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = STATELESS.into();
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] =
                self.profile.capabilities.clone();
            params["_meta"]["io.modelcontextprotocol/clientInfo"] =
                json!({"name": "tests", "version": "1"});
        }
        self.next_id += 1;
        (self.wire.send)(
            &json!({"jsonrpc": "2.0", "id": self.next_id, "method": method, "params": params})
                .to_string(),
        );
        self.next_id.into()
    }

    pub fn send_call(&mut self, tool: &str, arguments: Value) -> Value {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    /// The result or the JSON-RPC error of one round.
    #[track_caller]
    pub fn wait(&mut self, id: &Value) -> Result<Value, Value> {
        loop {
            if let Some(mut response) = self.responses.remove(&id.to_string()) {
                return response
                    .get_mut("result")
                    .map(Value::take)
                    .ok_or_else(|| response["error"].take());
            }
            self.receive();
        }
    }

    /// Makes a request, through as many rounds as it takes.
    #[track_caller]
    pub fn request(&mut self, method: &str, mut params: Value) -> Result<Value, Value> {
        loop {
            let id = self.send(method, params.clone());
            let result = self.wait(&id)?;
            if result["resultType"] != "input_required" {
                return Ok(result);
            }
            let questions = result["inputRequests"].as_object().unwrap().iter();
            params["inputResponses"] = questions
                .filter_map(|(key, question)| Some((key, self.answer(question)?)))
                .collect();
            params["requestState"] = result["requestState"].clone();
        }
    }

    /// A tool's whole result, be it an error or not.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": tool, "arguments": arguments}))
            .unwrap()
    }

    /// The structured content, or else the text, of a call that must succeed.
    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.call(tool, arguments);
        assert_ne!(result["isError"], true, "{tool} failed: {result}");
        result
            .get("structuredContent")
            .unwrap_or(&result["content"][0]["text"])
            .clone()
    }

    /// The text of a call that must be a tool error.
    #[track_caller]
    pub fn fails(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.call(tool, arguments);
        assert_eq!(result["isError"], true, "{tool} succeeded: {result}");
        result["content"][0]["text"].as_str().unwrap().into()
    }

    /// A resource's text, or the JSON-RPC error.
    #[track_caller]
    pub fn read(&mut self, uri: &str) -> Result<String, Value> {
        Ok(
            self.request("resources/read", json!({"uri": uri}))?["contents"][0]["text"]
                .as_str()
                .unwrap()
                .into(),
        )
    }

    #[track_caller]
    pub fn tool_names(&mut self) -> Vec<String> {
        super::column(
            &self.request("tools/list", json!({})).unwrap()["tools"],
            "name",
        )
    }

    pub fn set_roots(&mut self, uris: &[String]) {
        self.profile.roots = Some(uris.into());
        if !self.is_stateless() {
            self.notify("notifications/roots/list_changed", json!({}));
        }
    }

    /// Subscribes to these resources, and to every list.
    #[track_caller]
    pub fn subscribe(&mut self, uris: &[&str]) {
        if self.is_stateless() {
            let wanted = json!({
                "toolsListChanged": true, "promptsListChanged": true, "resourcesListChanged": true,
                "resourceSubscriptions": uris,
            });
            self.send("subscriptions/listen", json!({"notifications": wanted}));
            self.notification("notifications/subscriptions/acknowledged");
        } else {
            self.request("tools/list", json!({})).unwrap();
            for uri in uris {
                self.request("resources/subscribe", json!({"uri": uri}))
                    .unwrap();
            }
        }
    }

    /// Waits for a notification, and takes its params.
    #[track_caller]
    pub fn notification(&mut self, method: &str) -> Value {
        loop {
            if let Some(index) = self
                .notifications
                .iter()
                .position(|one| one["method"] == method)
            {
                return self.notifications.remove(index)["params"].take();
            }
            self.receive();
        }
    }

    /// Takes in one message.
    #[track_caller]
    pub fn receive(&mut self) {
        let line = self
            .wire
            .incoming
            .recv_timeout(PATIENCE)
            .expect("the server sends a message");
        let message: Value = serde_json::from_str(&line).expect("the server sends only JSON");
        assert_eq!(message["jsonrpc"], "2.0", "{line}");
        match (message.get("method"), message.get("id")) {
            (Some(_), Some(id)) => {
                if let Some(result) = self.answer(&message) {
                    (self.wire.send)(
                        &json!({"jsonrpc": "2.0", "id": id, "result": result}).to_string(),
                    );
                }
            }
            (Some(_), None) => self.notifications.push(message),
            _ => drop(self.responses.insert(message["id"].to_string(), message)),
        }
    }

    fn answer(&mut self, question: &Value) -> Option<Value> {
        self.asked.push(question.clone());
        if question["method"] != "roots/list" {
            return self.answers.pop_front();
        }
        Some(
            json!({"roots": self.profile.roots.as_ref()?.iter().map(|uri| json!({"uri": uri})).collect::<Value>()}),
        )
    }
}
