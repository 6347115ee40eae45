//! What the index remembers of a parse, so that it can tell when to parse again.

use crate::{registry::Plugin, search::Record};
use jiff::{SignedDuration, Timestamp};
use std::hash::{DefaultHasher, Hash, Hasher};

/// The low bits of a revision that hold the language of a parse, or the number of its failures.
const TAG: u64 = 0xffff;
/// The wait before a parse that was hindered is tried again, after each attempt.
const RETRY_SECONDS: [i64; 6] = [1, 5, 30, 300, 3600, 86_400];

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// What parsing an item may depend on, apart from the item.
#[derive(Clone, Copy)]
pub struct ParseSettings {
    limits: u64,
    /// Zero for English, which is also what a process with no locale has.
    language: u64,
}

/// A parse that failed.
#[derive(Clone, Copy)]
pub struct Failure {
    /// How often in a row it was hindered, as by a busy machine. Zero if the plugin refused the item.
    pub attempts: usize,
    at: Timestamp,
}

impl ParseSettings {
    pub fn of(plugin: &Plugin) -> Self {
        let lang = plugin.effective.grants.settings.get("lang");
        let lang = lang.filter(|lang| *lang != "en");
        let locale = sys_locale::get_locale().filter(|locale| {
            !matches!(
                locale.split(['-', '_', '.']).next(),
                Some("en" | "C" | "POSIX")
            )
        });
        Self {
            limits: hash(plugin.entry.limits),
            language: match (lang, locale) {
                (None, None) => 0,
                language => hash(language) % TAG + 1,
            },
        }
    }

    /// The revision of an item for which the plugin asked for the user's language.
    pub fn localized(self, revision: u64) -> u64 {
        hash(revision) & !TAG | self.language
    }

    /// Whether a `stored` parse stands for this `revision`.
    ///
    /// Servers with different languages may share an index, and must not keep parsing each other's
    /// files again. So a server insists on its language only at its start, or over English, which
    /// helps least in guessing an encoding.
    pub fn accepts(self, stored: u64, revision: u64, is_starting: bool) -> bool {
        let language = stored & TAG;
        stored == revision
            || stored & !TAG == hash(revision) & !TAG
                && (language == self.language || !is_starting && language != 0)
    }

    /// The revision under which a failure is kept. With other limits the item is tried again.
    pub fn failed(self, revision: u64, attempts: usize) -> u64 {
        hash((revision, self.limits)) & !TAG | attempts.min(RETRY_SECONDS.len()) as u64
    }

    /// The failure in `record`, if it is of this revision.
    pub fn failure(self, record: Record<'_>, revision: u64) -> Option<Failure> {
        (record.revision & !TAG == self.failed(revision, 0)).then(|| Failure::of(record))
    }
}

impl Failure {
    pub fn of(record: Record<'_>) -> Self {
        Self {
            attempts: (record.revision & TAG) as usize,
            at: Timestamp::from_nanosecond(record.modified.into()).unwrap_or_default(),
        }
    }

    /// How long until it is tried again. None if only a change to the item brings that about.
    pub fn due_in(self) -> Option<std::time::Duration> {
        let wait = SignedDuration::from_secs(*RETRY_SECONDS.get(self.attempts.checked_sub(1)?)?);
        let passed = Timestamp::now().duration_since(self.at).abs();
        Some((wait - passed).try_into().unwrap_or_default())
    }
}
