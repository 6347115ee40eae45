//! Tests of the logic that needs no host.

mod blocks;
mod edits;
mod encodings;
mod invariants;
mod links;
mod markdown;
mod properties;

mod seeded;
