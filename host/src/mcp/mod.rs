//! MCP on the wire: the only code that knows rmcp, the two protocol eras and the transports.
//!
//! Up to 2025-11-25 a client has a session, and the server sends it requests. From 2026-07-28 each
//! request stands alone, and the server answers with its questions and is called again.

#![expect(
    deprecated,
    reason = "roots, sampling and logging are what older clients speak"
)]

mod compat;
mod exchange;
mod handler;
pub mod http;
mod notifier;
mod results;
mod rounds;
mod session;
pub mod stdio;
mod wire;

/// The first version with no sessions.
const STATELESS: &str = "2026-07-28";
