//! The merged server: routing, arguments, the small bundled plugins, reloading and search across sources.

mod arguments;
mod frozen;
mod history;
mod history_commands;
mod indexing;
mod main_job;
mod other_databases;
mod recovery;
mod released;
mod reloading;
mod routing;
mod sales;
mod sources;
mod starting;
mod summaries;

use crate::support::{World, fixture};

/// Copies a fixture into the world.
fn install(world: &World, name: &str, to: &str) {
    world.write(to, std::fs::read(fixture(name)).unwrap());
}
