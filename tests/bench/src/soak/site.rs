//! The scratch vault, database, plugins and config, and the server that is started on them.

use crate::{
    http::{self, Client, Era},
    inputs::{self, queries, replace},
    process::Process,
};
use anyhow::Result;
use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};
use tempfile::TempDir;

/// `notes/0` and on, which nothing changes.
pub const NOTES: usize = 2000;
/// `journals/0` and on, which clients append to. They are few, so that appends collide.
pub const JOURNALS: usize = 32;
pub const ORDERS: u32 = 5000;

pub struct Site {
    pub process: Process,
    port: u16,
    home: TempDir,
}

/// `generation` is a setting, so that a client can tell which config is in force.
pub fn config(generation: u32) -> String {
    format!(
        r#"[http]
max_sessions = 1024

[plugins.notes]
bundled = "notes"
folders.vault = {{ path = "vault", write = true }}

[plugins.sales]
bundled = "sales"
databases.sales = {{ path = "sales.db" }}
settings.currency = "currency {generation}"

[plugins.echo]
file = "echo.wasm"

[plugins.probe]
file = "probe.wasm"
settings.greeting = "{generation}"

[plugins.looping]
file = "probe.wasm"
prefix = "looping_"
scheme = "looping"
limits = {{ time = "2s" }}

[plugins.swapped]
file = "swapped.wasm"
prefix = "swapped_"
scheme = "swapped"
"#
    )
}

/// Text in which each of the benchmark's queries finds some notes.
pub fn prose(random: &mut fastrand::Rng) -> String {
    let queries = queries();
    let line = |_| {
        let query = queries[random.usize(..queries.len())];
        let words = (0..30).map(|_| format!(" w{}", random.u32(..20_000)));
        format!("{query}{}\n\n", words.collect::<String>())
    };
    (0..10).map(line).collect()
}

fn furnish(home: &Path) -> Result<()> {
    for folder in ["notes", "journals", "outside"] {
        fs::create_dir_all(home.join("vault").join(folder))?;
    }
    let mut random = fastrand::Rng::with_seed(0);
    for n in 0..NOTES {
        let text = format!("# Note {n}\n\n{}", prose(&mut random));
        fs::write(home.join(format!("vault/notes/{n}.md")), text)?;
    }
    for n in 0..JOURNALS {
        fs::write(home.join(format!("vault/journals/{n}.md")), "# Journal\n")?;
    }
    inputs::sales_database(&home.join("sales.db"), ORDERS)?;
    for (file, fixture) in [("echo", "echo"), ("probe", "probe"), ("swapped", "echo")] {
        fs::write(
            home.join(format!("{file}.wasm")),
            inputs::plugin(fixture, 0)?,
        )?;
    }
    replace(&home.join("config.toml"), config(0))
}

impl Site {
    /// Starts a server on a free loopback port. It lives no longer than `life`.
    pub fn start(binary: &Path, life: Duration) -> Result<Self> {
        let home = TempDir::with_prefix("notedock-soak")?;
        furnish(home.path())?;
        let (process, port) = http::serve(binary, home.path(), life)?;
        Ok(Self {
            process,
            port,
            home,
        })
    }

    pub fn connect(&self, era: Era) -> Result<Client> {
        Client::connect(self.port, era, None)
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.home.path().join(relative)
    }
}
