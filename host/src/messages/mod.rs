//! What passes between a running plugin and the MCP client, in no protocol version's words.
//!
//! `capability` makes these, and `mcp` or the command line delivers them, so neither knows the other.

mod backlog;
mod question;

pub use backlog::{Backlog, Unsent};
pub use question::{Answers, Question};

use crate::wit::client::Level;

pub enum Notice {
    Progress {
        done: f64,
        total: Option<f64>,
        message: Option<String>,
    },
    Log {
        plugin: String,
        level: Level,
        message: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum List {
    Tools,
    Resources,
    Prompts,
}

/// MCP's name for a level.
pub fn level_name(level: Level) -> &'static str {
    LEVELS[level as usize]
}

/// From the least severe to the most.
pub const LEVELS: [&str; 8] = [
    "debug",
    "info",
    "notice",
    "warning",
    "error",
    "critical",
    "alert",
    "emergency",
];
