//! Tests of the logic that needs no host.

mod bases;
mod blocks;
mod dates;
mod documents;
mod edits;
mod encodings;
mod invariants;
mod links;
mod markdown;
mod properties;
mod recurrence;
mod seeded;
mod tags;
