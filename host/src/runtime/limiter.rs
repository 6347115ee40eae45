//! The limit on an instance's memory, summed over all of its memories and tables.

use super::engine::MAX_TABLE_ELEMENTS;
use crate::{capability::Imports, text};
use wasmtime::{ResourceLimiter, Result};

#[derive(Debug)]
pub struct OverMemory(u64);

impl std::fmt::Display for OverMemory {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "the plugin was stopped at its memory limit of {} (limits.memory)",
            text::size(self.0)
        )
    }
}

impl std::error::Error for OverMemory {}

/// Traps rather than refuses: a guest that is refused dies too, and cannot say why.
fn grow(imports: &mut Imports, bytes: usize) -> Result<bool> {
    let limit = imports.call.limits.memory;
    imports.memory = imports.memory.saturating_add(bytes as u64);
    if imports.memory > limit {
        return Err(OverMemory(limit).into());
    }
    Ok(true)
}

impl ResourceLimiter for Imports {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> Result<bool> {
        // Growth past the guest's own maximum takes nothing, and so must not count.
        let refused =
            maximum.is_some_and(|most| desired > most && most as u64 <= self.call.limits.memory);
        Ok(!refused && grow(self, desired - current)?)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        Ok(desired <= MAX_TABLE_ELEMENTS && grow(self, (desired - current) * size_of::<usize>())?)
    }
}

/// Loading a plugin failed at one of its limits, and so would fail in the same way again.
#[derive(Debug)]
pub struct AtLimit(pub String);

impl std::fmt::Display for AtLimit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for AtLimit {}
