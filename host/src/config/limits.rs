//! The limits on a plugin, with their defaults. docs/config.md explains each.

use super::{Origin, reader::Node};
use std::time::Duration;

/// Declares each limit once: its field, its key in the config, how it is read, and its default.
macro_rules! limits {
    ($($name:ident: $type:ty = $default:expr, $read:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Hash)]
        pub struct Limits {
            $(pub $name: $type,)*
        }

        impl Default for Limits {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }

        impl Limits {
            /// These limits, with the ones that a `limits` table sets.
            pub(super) fn with(mut self, table: Option<Node<'_>>) -> Self {
                let Some(table) = table else { return self };
                let table = table.fields(&[$(stringify!($name)),*]);
                $(if let Some(value) = table.get(stringify!($name)).as_ref().and_then($read) {
                    self.$name = value;
                })*
                self
            }
        }
    };
}

const MIB: u64 = 1 << 20;

limits! {
    time: Duration = Duration::from_secs(30), Node::duration;
    max_time: Duration = Duration::from_secs(30 * 60), Node::duration;
    answer_time: Duration = Duration::from_secs(10 * 60), Node::duration;
    source_time: Duration = Duration::from_secs(5), Node::duration;
    compile_time: Duration = Duration::from_secs(120), Node::duration;
    compile_memory: u64 = 3072 * MIB, Node::size;
    memory: u64 = 256 * MIB, Node::size;
    result_size: u64 = 16 * MIB, Node::size;
    file_size: u64 = 16 * MIB, Node::size;
    bytes_written: u64 = 256 * MIB, Node::size;
    history_size: u64 = 256 * MIB, Node::size;
    history_days: usize = 30, |node| node.count(1..=36_500);
    cache_size: u64 = 2048 * MIB, Node::size;
    http_size: u64 = 16 * MIB, Node::size;
    http_time: Duration = Duration::from_secs(20), Node::duration;
    message_size: u64 = 8 * MIB, Node::size;
    // serde_json stops at 128 levels, and an envelope goes around a plugin's JSON.
    json_depth: usize = 64, |node| node.count(8..=100);
    handles: usize = 1024, |node| node.count(8..=1_000_000);
    log_rate: usize = 100, |node| node.count(1..=1_000_000);
    concurrent_calls: usize = 8, |node| node.count(1..=64);
}

impl Limits {
    /// The defaults of the bundled documents plugin. Its files are far larger than notes, and a
    /// parser holds one whole.
    pub(super) fn for_documents() -> Self {
        Self {
            time: Duration::from_secs(120),
            memory: 1024 * MIB,
            result_size: 128 * MIB,
            file_size: 128 * MIB,
            ..Self::default()
        }
    }

    /// Which of the two an entry starts from.
    pub fn of(origin: &Origin, common: Self, documents: Self) -> Self {
        match origin {
            Origin::Bundled(plugin) if plugin.name == "documents" => documents,
            _ => common,
        }
    }
}
