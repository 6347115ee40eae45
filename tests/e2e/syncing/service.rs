//! A service on loopback that answers as a test says, and keeps what it was asked.

use parking_lot::Mutex;
use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::Arc,
    time::Instant,
};

#[derive(Clone)]
pub struct Asked {
    /// The method and the path, as in `GET /a`.
    pub line: String,
    pub head: String,
    pub body: String,
    pub at: Instant,
}

pub struct Service {
    pub origin: String,
    pub asked: Arc<Mutex<Vec<Asked>>>,
}

impl Service {
    /// `answer` gives the status with any headers, and the body.
    pub fn start(
        mut answer: impl FnMut(&Asked) -> (&'static str, String) + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (origin, asked) = (
            format!("http://{}", listener.local_addr().unwrap()),
            Arc::<Mutex<Vec<_>>>::default(),
        );
        let log = asked.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let mut reader = BufReader::new(&stream);
                let lines = Vec::from_iter(
                    reader
                        .by_ref()
                        .lines()
                        .map_while(Result::ok)
                        .take_while(|line| !line.is_empty()),
                );
                let length = lines
                    .iter()
                    .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                let mut body = String::new();
                reader
                    .take(length.unwrap_or(0))
                    .read_to_string(&mut body)
                    .ok();
                let Some(line) = lines
                    .first()
                    .and_then(|line| line.strip_suffix(" HTTP/1.1"))
                else {
                    continue;
                };
                let asked = Asked {
                    line: line.into(),
                    head: lines.join("\n"),
                    body,
                    at: Instant::now(),
                };
                log.lock().push(asked.clone());
                let (head, body) = answer(&asked);
                stream
                    .write_all(&crate::support::raw_answer(head, body.as_bytes()))
                    .ok();
            }
        });
        Self { origin, asked }
    }

    /// What it was asked since this was last called.
    pub fn take(&self) -> Vec<Asked> {
        std::mem::take(&mut self.asked.lock())
    }
}
