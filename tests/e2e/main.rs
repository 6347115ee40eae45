//! End-to-end tests: the real binary, with real components, files and databases.

mod changing;
mod documents;
mod host;
mod layout;
mod notes;
mod operator;
mod privacy;
mod protocol;
mod sandbox;
mod support;
mod syncing;
mod tables;
