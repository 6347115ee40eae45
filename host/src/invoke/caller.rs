//! Who is asking, and the ways in which a request can end.

use crate::{
    config::Ask,
    messages::{Answers, Notice, Question},
    scope::{Bearer, Roots},
    wit::Error,
};
use serde_json::Value;
use std::{net::IpAddr, sync::Arc};
use tokio::sync::mpsc;

#[derive(Clone)]
pub struct Caller {
    /// None for the local user, who may use every plugin.
    pub token: Option<Arc<Bearer>>,
    /// The same for all requests of one stdio connection or HTTP session. None if there is no session.
    pub client: Option<String>,
    /// Where a request over HTTP came from.
    pub address: Option<IpAddr>,
    pub roots: Roots,
    /// The kinds of question that can be answered.
    pub declared: Vec<Ask>,
    /// Those given so far in this request.
    pub answers: Arc<Answers>,
    pub notices: Option<mpsc::Sender<Notice>>,
}

pub type Reply = Result<Value, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// From the plugin, or about its run or its arguments.
    Error(Error),
    /// No plugin has this tool or prompt, or the request is malformed.
    Unknown(String),
    /// Set the caller's roots, and ask again.
    NeedsRoots,
    /// Add the answers to the caller's, and ask again.
    Questions(Vec<Question>),
    /// The plugin insists on a kind of question that the client did not declare.
    Lacks(Ask, String),
}

impl Caller {
    /// The local user, who can be asked nothing.
    pub fn local(roots: Roots) -> Self {
        Self {
            token: None,
            // Each command is a process, but they are all one person's.
            client: Some("command line".into()),
            address: None,
            roots,
            declared: vec![],
            answers: Arc::default(),
            notices: None,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl Failure {
    /// For a caller that will not try again.
    pub fn into_text(self) -> String {
        match self {
            Self::Error(error) => error.into_text(),
            Self::Unknown(text) | Self::Lacks(_, text) => text,
            Self::NeedsRoots => "the client's roots are not known".into(),
            Self::Questions(questions) => {
                let keys: Vec<_> = questions
                    .iter()
                    .map(|question| question.key.as_str())
                    .collect();
                format!(
                    "the plugin kept asking questions, last `{}`",
                    keys.join("`, `")
                )
            }
        }
    }
}
