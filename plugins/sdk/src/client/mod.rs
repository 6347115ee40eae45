//! The MCP client, the same in every protocol version: progress, logs, and questions.
//!
//! If a [`Question`] has no answer yet, the host ends this run, asks the client, and runs the call
//! again from the top. So ask first and write after: asking after a change to a file, or after an
//! HTTP request other than GET or HEAD, is an error.

mod question;
mod sampling;

pub use question::{Answer, Question, Questions, Root, ask};
pub use sampling::{Sampled, Sampling};

use crate::bindings::client as host;

/// A kind of question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Capability {
    /// Asking the user to fill in a form.
    Elicitation,
    /// Asking the client's model.
    Sampling,
    /// Asking for the client's roots.
    Roots,
}

impl Capability {
    fn name(self) -> &'static str {
        match self {
            Self::Elicitation => "elicitation",
            Self::Sampling => "sampling",
            Self::Roots => "roots",
        }
    }
}

/// How much a log message matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the levels of RFC 5424 name themselves")]
pub enum Level {
    Debug,
    Info,
    Notice,
    Warning,
    Error,
    Critical,
    Alert,
    Emergency,
}

/// A list that clients keep a copy of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum List {
    /// The tools.
    Tools,
    /// The resources and their templates.
    Resources,
    /// The prompts.
    Prompts,
}

/// Whether questions of this kind are granted, declared by the client, and possible in this call.
/// They are possible in tools, prompts and reads of resources.
pub fn supports(capability: Capability) -> bool {
    host::supports(capability.name())
}

/// Restarts the call's time limit, up to the hard cap. The client sees it if it asked to, and if
/// `done` has grown.
pub fn progress(done: f64, total: Option<f64>, message: Option<&str>) {
    host::progress(done, total, message);
}

/// Sends a log message, if the client chose this level or a lower one.
pub fn log(level: Level, message: &str) {
    let level = match level {
        Level::Debug => host::Level::Debug,
        Level::Info => host::Level::Info,
        Level::Notice => host::Level::Notice,
        Level::Warning => host::Level::Warning,
        Level::Error => host::Level::Error,
        Level::Critical => host::Level::Critical,
        Level::Alert => host::Level::Alert,
        Level::Emergency => host::Level::Emergency,
    };
    host::log(level, message);
}

/// Has the host list again, and tell clients.
pub fn list_changed(list: List) {
    host::list_changed(match list {
        List::Tools => "tools",
        List::Resources => "resources",
        List::Prompts => "prompts",
    });
}
