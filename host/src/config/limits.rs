//! The limits on a plugin, with their defaults. docs/config.md explains each.

use super::reader::{Node, Reader};
use std::{path::Path, time::Duration};
use toml_edit::{Item, Table};

/// Declares each limit once: its field, its key in the config, how it is read, and its default.
macro_rules! limits {
    ($($name:ident: $type:ty = $default:expr, $read:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Hash)]
        pub struct Limits {
            $(pub $name: $type,)*
            /// A bit for each limit that the operator set, in the order of `KEYS`.
            pub chosen: u32,
        }

        impl Default for Limits {
            fn default() -> Self {
                Self { $($name: $default,)* chosen: 0 }
            }
        }

        impl Limits {
            const KEYS: &[&str] = &[$(stringify!($name)),*];

            /// These limits, with the ones that a `limits` table sets.
            pub(super) fn with(mut self, table: Option<Node<'_>>) -> Self {
                let Some(table) = table else { return self };
                let table = table.fields(Self::KEYS);
                $(if let Some(value) = table.get(stringify!($name)).as_ref().and_then($read) {
                    self.$name = value;
                    self.chosen |= Self::bit(stringify!($name));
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
    http_rate: usize = 1000, |node| node.count(1..=1_000_000);
    state_size: u64 = MIB, Node::size;
    message_size: u64 = 8 * MIB, Node::size;
    // serde_json stops at 128 levels, and an envelope goes around a plugin's JSON.
    json_depth: usize = 64, |node| node.count(8..=100);
    handles: usize = 1024, |node| node.count(8..=1_000_000);
    log_rate: usize = 100, |node| node.count(1..=1_000_000);
    concurrent_calls: usize = 8, |node| node.count(1..=64);
}

impl Limits {
    fn bit(key: &str) -> u32 {
        let place = Self::KEYS.iter().position(|own| *own == key);
        place.map_or(0, |place| 1 << place)
    }

    /// These limits with one that a plugin asks for, unless the operator has set that one. None if
    /// the config could not have this key with this value.
    pub fn with_asked(self, key: &str, value: &str) -> Option<Self> {
        let mut table = Table::new();
        table.insert(key, Item::Value(Self::written(value)));
        let (table, reader) = (Item::Table(table), Reader::new("", Path::new("")));
        let asked = self.with(Some(reader.root(&table)));
        let is_chosen = self.chosen & Self::bit(key) != 0;
        let is_valid = reader.mistakes.borrow().is_empty();
        is_valid.then_some(if is_chosen { self } else { asked })
    }

    /// A limit's value as the config has it: a count without quotes, and a size or a time with them.
    pub fn written(value: &str) -> toml_edit::Value {
        value
            .parse::<i64>()
            .map_or_else(|_| value.into(), Into::into)
    }
}
