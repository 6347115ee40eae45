//! The merged server: routing, arguments, the bundled plugins, reloading and search across sources.

mod main_job;
