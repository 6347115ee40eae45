//! A web server on loopback that gives what a test has put at each path.

use parking_lot::Mutex;
use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    sync::Arc,
};

type Passing = (String, Vec<u8>);

pub struct FilesSite {
    /// `127.0.0.1:PORT`.
    pub address: String,
    /// Whole answers, by path.
    answers: Arc<Mutex<HashMap<String, Vec<u8>>>>,
    /// Answers that are each given once, before the lasting one.
    passing: Arc<Mutex<Vec<Passing>>>,
    /// The head of each, as one line.
    requests: Arc<Mutex<Vec<String>>>,
}

pub fn raw_answer(head: &str, body: &[u8]) -> Vec<u8> {
    let head = format!(
        "HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
        body.len()
    );
    [head.as_bytes(), body].concat()
}

impl FilesSite {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self {
            address: listener.local_addr().unwrap().to_string(),
            answers: Arc::default(),
            passing: Arc::default(),
            requests: Arc::default(),
        };
        let (answers, requests) = (site.answers.clone(), site.requests.clone());
        let passing = site.passing.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: String = lines.take_while(|line| !line.is_empty()).collect();
                let path = head.split([' ', '?']).nth(1).unwrap_or_default();
                requests.lock().push(head.clone());
                let first = passing.lock().iter().position(|(own, _)| own == path);
                let found = first
                    .map(|at| passing.lock().remove(at).1)
                    .or(answers.lock().get(path).cloned());
                stream
                    .write_all(&found.unwrap_or(raw_answer("404 Not Found", b"")))
                    .ok();
            }
        });
        site
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn put(&self, path: &str, body: impl AsRef<[u8]>) {
        self.put_raw(path, raw_answer("200 OK", body.as_ref()));
    }

    pub fn put_raw(&self, path: &str, answer: impl Into<Vec<u8>>) {
        self.answers.lock().insert(path.into(), answer.into());
    }

    pub fn clear(&self) {
        self.answers.lock().clear();
    }

    pub fn put_once(&self, path: &str, answer: impl Into<Vec<u8>>) {
        self.passing.lock().push((path.into(), answer.into()));
    }

    /// Their paths.
    pub fn requests(&self) -> Vec<String> {
        let path = |head: &String| head.split([' ', '?']).nth(1).unwrap_or_default().into();
        self.requests.lock().iter().map(path).collect()
    }

    pub fn heads(&self) -> Vec<String> {
        self.requests.lock().clone()
    }
}
