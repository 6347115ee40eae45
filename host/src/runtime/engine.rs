//! wasmtime's configuration.

use crate::platform;
use anyhow::Result;
use wasmtime::{Config, Enabled, PoolingAllocationConfig};

const SLOTS: u32 = 128;
const SLOTS_WHEN_CRAMPED: u32 = 16;
pub const MAX_MEMORIES: u32 = 8;
pub const INDEXING_SLOTS: u32 = MAX_MEMORIES;
pub const TABLES_PER_SLOT: u32 = 4;
pub const MAX_TABLE_ELEMENTS: usize = 200_000;

pub struct Engine {
    pub wasmtime: wasmtime::Engine,
    /// Address space is short, as under `ulimit -v`, so there is no pool and memories are small.
    pub cramped: bool,
    pub slots: u32,
}

impl Engine {
    pub fn new() -> Result<Self> {
        if !platform::is_address_space_limited() {
            let mut config = config(false);
            if platform::POOLS_INSTANCES {
                config.allocation_strategy(pool());
            }
            match wasmtime::Engine::new(&config) {
                Ok(wasmtime) => {
                    return Ok(Self {
                        wasmtime,
                        cramped: false,
                        slots: SLOTS - INDEXING_SLOTS,
                    });
                }
                Err(error) => tracing::debug!("no instance pool: {error}"),
            }
        }
        Ok(Self {
            wasmtime: wasmtime::Engine::new(&config(true))?,
            cramped: true,
            slots: SLOTS_WHEN_CRAMPED,
        })
    }
}

/// All that decides the compiled code, which the compiler's process must share.
pub fn config(cramped: bool) -> Config {
    let mut config = Config::new();
    config
        .epoch_interruption(true)
        .wasm_memory64(false)
        .max_wasm_stack(1 << 20)
        // The rest is for imports, of which SQLite's parser needs the most.
        .async_stack_size(8 << 20)
        .generate_address_map(false)
        .native_unwind_info(platform::NEEDS_UNWIND_INFO);
    if cramped {
        config
            .memory_reservation(8 << 20)
            .memory_reservation_for_growth(32 << 20)
            .memory_guard_size(64 << 10);
    }
    config
}

/// For code that a package brings. wasmtime refuses it on an older processor, which then compiles its own.
pub fn portable_config(target: &str) -> Result<Config> {
    let mut config = config(false);
    config
        .target(target)?
        .native_unwind_info(target.contains("windows"));
    if target.starts_with("x86_64") {
        #[expect(unsafe_code, reason = "wasmtime has no safe way to name a processor")]
        // SAFETY: this only allows instructions, and wasmtime checks the processor for them when it loads the code.
        unsafe {
            config.cranelift_flag_enable("x86-64-v3");
            // Cranelift leaves this out of that level.
            config.cranelift_flag_enable("has_avx");
        }
    }
    Ok(config)
}

fn pool() -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(SLOTS)
        .total_stacks(SLOTS)
        .total_memories(SLOTS)
        .total_tables(SLOTS * TABLES_PER_SLOT)
        .total_core_instances(SLOTS * 256)
        .max_core_instances_per_component(256)
        .max_memories_per_component(MAX_MEMORIES)
        .max_memories_per_module(MAX_MEMORIES)
        .max_tables_per_component(MAX_MEMORIES * TABLES_PER_SLOT)
        .max_tables_per_module(MAX_MEMORIES * TABLES_PER_SLOT)
        .max_component_instance_size(8 << 20)
        .max_core_instance_size(4 << 20)
        .table_elements(MAX_TABLE_ELEMENTS)
        .max_unused_warm_slots(16)
        .table_keep_resident(64 << 10);
    // Resetting pages in place saves faulting them in again. Without a scan for the dirty ones,
    // all of this much is reset after every call.
    let scans = PoolingAllocationConfig::is_pagemap_scan_available();
    pool.pagemap_scan(Enabled::Auto)
        .linear_memory_keep_resident(if scans { 2 << 20 } else { 0 });
    pool
}
