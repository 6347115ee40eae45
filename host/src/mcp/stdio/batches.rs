//! Holds back the answers to a batch's requests, until they can be sent as one array.

use parking_lot::Mutex;
use std::{collections::HashSet, sync::Arc};

#[derive(Clone, Default)]
pub struct Batches(Arc<Mutex<Vec<Batch>>>);

struct Batch {
    /// Ids, as JSON.
    waiting: HashSet<String>,
    answers: Vec<Vec<u8>>,
}

impl Batch {
    /// None if all its requests were cancelled.
    fn into_line(self) -> Option<Vec<u8>> {
        let answers: Vec<_> = self
            .answers
            .iter()
            .map(|line| line.trim_ascii_end())
            .collect();
        (!answers.is_empty()).then(|| [b"[", &answers.join(&b',')[..], b"]\n"].concat())
    }
}

impl Batches {
    /// `answers` are the lines for the messages that were refused. Gives a line if nothing is awaited.
    pub fn open(&self, waiting: HashSet<String>, answers: Vec<Vec<u8>>) -> Option<Vec<u8>> {
        let batch = Batch { waiting, answers };
        if batch.waiting.is_empty() {
            return batch.into_line();
        }
        self.0.lock().push(batch);
        None
    }

    /// Takes a request's answer, or none if it was cancelled. Gives the line to send now, if any.
    pub fn finish_request(&self, id: &str, answer: Option<Vec<u8>>) -> Option<Vec<u8>> {
        let mut open = self.0.lock();
        let Some(place) = open.iter_mut().position(|batch| batch.waiting.remove(id)) else {
            return answer;
        };
        open[place].answers.extend(answer);
        open[place]
            .waiting
            .is_empty()
            .then(|| open.remove(place))?
            .into_line()
    }
}
