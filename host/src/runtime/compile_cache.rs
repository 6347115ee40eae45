//! The compile cache: compiled components, and what is known about them, by their SHA-256.

use crate::{disk, platform, text};
use anyhow::{Context, Result};
use serde::{Serialize, de::DeserializeOwned};
use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};
use wasmtime::{Engine, component::Component};

const DAY: Duration = Duration::from_secs(24 * 3600);
const KEPT_FOR: Duration = Duration::from_secs(30 * DAY.as_secs());
/// Raise this when a change to the host would describe or list a plugin differently.
const FORMAT: u32 = 3;

#[derive(Clone)]
pub struct CompileCache {
    folder: PathBuf,
    /// Names the host and engine that an item is for.
    edition: String,
}

impl CompileCache {
    pub(super) fn new(folder: &Path, engine: &Engine) -> Result<Self> {
        disk::private_folder(folder)?;
        let edition = text::key((
            FORMAT,
            env!("CARGO_PKG_VERSION"),
            engine.precompile_compatibility_hash(),
        ));
        Ok(Self {
            folder: folder.into(),
            edition,
        })
    }

    fn path(&self, key: &str, kind: &str) -> PathBuf {
        self.folder
            .join(format!("{}-{key}.{kind}", &self.edition[..12]))
    }

    /// A note that `put` left. One that is missing or damaged is `None`.
    pub fn get<T: DeserializeOwned>(&self, key: &str, kind: &str) -> Option<T> {
        let text = fs::read_to_string(self.path(key, kind)).ok()?;
        let (sum, json) = text.split_once('\n')?;
        (sum.parse() == Ok(crc32fast::hash(json.as_bytes())))
            .then(|| serde_json::from_str(json).ok())?
    }

    /// Keeps a note if it can. Without it the next start is only slower.
    pub fn put(&self, key: &str, kind: &str, value: &impl Serialize) {
        let Ok(json) = serde_json::to_string(value) else {
            return;
        };
        let text = format!("{}\n{json}", crc32fast::hash(json.as_bytes()));
        if let Err(error) = disk::replace(&self.path(key, kind), text.as_bytes()) {
            tracing::debug!("cannot write to the compile cache: {error}");
        }
    }

    pub fn remove(&self, key: &str, kind: &str) {
        fs::remove_file(self.path(key, kind)).ok();
    }

    /// The compiled component, if it is here and whole.
    pub(super) fn component(
        &self,
        engine: &Engine,
        sha256: &str,
    ) -> Option<wasmtime::Result<Component>> {
        let path = self.path(sha256, "cwasm");
        let file = File::open(&path).ok()?;
        if self.get(sha256, "sum") != Some(checksum(&file).ok()?) {
            return None;
        }
        if age(&path).is_some_and(|age| age > DAY) {
            // Windows wants the right to write for this.
            let writable = File::options().write(true).open(&path);
            writable
                .and_then(|file| file.set_modified(SystemTime::now()))
                .ok();
        }
        #[expect(unsafe_code, reason = "the one place where compiled code is trusted")]
        // SAFETY: the file must be what wasmtime compiled, and must not change while it is mapped.
        // It lies in a folder that only this user can enter and that no grant reaches, it matches
        // the checksum taken when our compiler wrote it, and it is only ever replaced by a rename.
        Some(unsafe {
            match platform::MAPS_CODE {
                true => Component::deserialize_file(engine, &path),
                false => Component::deserialize(engine, fs::read(&path).ok()?),
            }
        })
    }

    /// Waits until no other process compiles this component.
    pub(super) fn lock(&self, sha256: &str) -> io::Result<File> {
        let lock = File::create(self.path(sha256, "lock"))?;
        lock.lock()?;
        Ok(lock)
    }

    pub(super) fn put_component(&self, sha256: &str, compiled: &[u8]) -> Result<()> {
        self.evict();
        disk::replace(&self.path(sha256, "cwasm"), compiled)
            .with_context(|| format!("cannot write to {}", self.folder.display()))?;
        self.put(sha256, "sum", &crc32fast::hash(compiled));
        Ok(())
    }

    /// Removes what has not been used for a month. A component's notes go with it.
    fn evict(&self) {
        let stale = |path: &Path| age(path).is_none_or(|age| age > KEPT_FOR);
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let path = entry.path();
            if stale(&path) && stale(&path.with_extension("cwasm")) {
                fs::remove_file(path).ok();
            }
        }
    }
}

fn age(path: &Path) -> Option<Duration> {
    Some(
        path.metadata()
            .ok()?
            .modified()
            .ok()?
            .elapsed()
            .unwrap_or_default(),
    )
}

fn checksum(mut file: &File) -> io::Result<u32> {
    let (mut sum, mut buffer) = (crc32fast::Hasher::new(), vec![0; 64 << 10]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(sum.finalize()),
            read => sum.update(&buffer[..read]),
        }
    }
}
