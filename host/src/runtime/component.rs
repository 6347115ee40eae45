//! From a plugin's file to code that can be instantiated, by way of the compile cache.

use super::{
    ConcurrencyLimit, Exports, Manifest, Runtime, compiler,
    guest::{Guest, Linked},
    limiter::AtLimit,
};
use crate::{
    capability::Call,
    config::{Limits, Origin},
    disk::{self, Stamp},
    scope::Scope,
    text,
    wit::Error,
};
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use std::{
    path::Path,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};
use tokio::{sync::OnceCell, task::spawn_blocking};

pub const MAX_FILE: u64 = 256 << 20;
/// A load that fails after this long is not tried again for a day, so it delays one start only.
const SLOW: Duration = Duration::from_secs(2);
const DAY: Duration = Duration::from_secs(24 * 3600);

/// One version of a plugin's file.
pub struct Code {
    pub sha256: String,
    pub manifest: Manifest,
    pub exports: Exports,
    origin: Origin,
    /// Loaded at the first call, so that a start costs little for each plugin.
    linked: OnceCell<Arc<Linked>>,
}

#[derive(Serialize, Deserialize)]
struct Described(Manifest, Exports);

impl Runtime {
    pub async fn load(&self, origin: &Origin, limits: &Limits) -> Result<Arc<Code>> {
        let sha256 = match origin {
            Origin::Bundled(bundled) => bundled.sha256.to_string(),
            Origin::Configured { file, .. } | Origin::Dropped(file) => self.hash(file).await?,
        };
        ensure!(
            origin.pin().is_none_or(|pin| pin == sha256),
            "its file has changed, and no longer matches its pinned SHA-256. If you trust the new one, \
             run `notedock plugin add {origin}`"
        );
        if let Some(code) = self
            .loaded
            .lock()
            .get(&sha256)
            .and_then(|code| code.upgrade())
        {
            return Ok(code);
        }
        let mut code = Code {
            sha256,
            manifest: Manifest::default(),
            exports: Exports::default(),
            origin: origin.clone(),
            linked: OnceCell::new(),
        };
        Described(code.manifest, code.exports) =
            match self.compile_cache.get(&code.sha256, "manifest") {
                Some(described) => described,
                None => self.describe_unless_known_to_fail(&code, limits).await?,
            };
        let (code, mut loaded) = (Arc::new(code), self.loaded.lock());
        loaded.retain(|_, code| code.strong_count() > 0);
        loaded.insert(code.sha256.clone(), Arc::downgrade(&code));
        Ok(code)
    }

    /// Whether the file is there, and is the pinned one.
    pub async fn is_intact(&self, origin: &Origin) -> bool {
        let Some((file, pin)) = origin.file().zip(origin.pin()) else {
            return true;
        };
        self.hash(file).await.is_ok_and(|sha256| sha256 == pin)
    }

    /// A stale answer cannot defeat a pin: it names code that is checked against it before compiling.
    async fn hash(&self, file: &Path) -> Result<String> {
        let key = text::key((file, Stamp::of(file)));
        if let Some(sha256) = self.compile_cache.get(&key, "file") {
            return Ok(sha256);
        }
        // A file written this moment could be written again with no change to its stamp.
        let age = file
            .metadata()
            .ok()
            .and_then(|metadata| metadata.modified().ok()?.elapsed().ok());
        let path = file.to_path_buf();
        let sha256 = spawn_blocking(move || disk::read(&path, MAX_FILE).map(text::sha256));
        let sha256 = sha256.await?.context("cannot read its file")?;
        if age.is_some_and(|age| age > Duration::from_millis(50)) {
            self.compile_cache.put(&key, "file", &sha256);
        }
        Ok(sha256)
    }

    async fn describe_unless_known_to_fail(
        &self,
        code: &Code,
        limits: &Limits,
    ) -> Result<Described> {
        let (key, start) = (
            text::key((&code.sha256, format!("{limits:?}"))),
            Instant::now(),
        );
        if let Some((at, why)) = self
            .compile_cache
            .get::<(SystemTime, String)>(&key, "failure")
            && at.elapsed().is_ok_and(|age| age < DAY)
        {
            bail!(
                "{why}. That was an earlier attempt. It is tried again a day after it, or once its limits change"
            );
        }
        let described = self.describe(code, limits).await;
        match &described {
            Ok(described) => self.compile_cache.put(&code.sha256, "manifest", described),
            Err(error)
                if start.elapsed() > SLOW
                    && code.origin.file().is_some()
                    && error.is::<AtLimit>() =>
            {
                let failure = (SystemTime::now(), format!("{error:#}"));
                self.compile_cache.put(&key, "failure", &failure);
            }
            Err(_) => {}
        }
        described
    }

    async fn describe(&self, code: &Code, limits: &Limits) -> Result<Described> {
        let linked = self.linked(code, limits).await?.clone();
        let exports = linked.exports();
        let (origin, sha256) = (code.origin.clone(), code.sha256.clone());
        let of_plain = move || {
            let functions = linked.functions.as_ref()?;
            Some(contents(&origin, &sha256).map(|wasm| functions.manifest(&wasm)))
        };
        if let Some(manifest) = spawn_blocking(of_plain).await? {
            return Ok(Described(
                manifest?,
                Exports {
                    tools: true,
                    ..exports
                },
            ));
        }
        let call = Call::unprompted(
            Scope::for_listing(Arc::default(), true),
            limits,
            &self.services,
        );
        let run = call.run.clone();
        let info = self
            .run(code, &ConcurrencyLimit::new(1), call, Guest::describe)
            .await;
        let info = info.map_err(|error| {
            match matches!(error, Error::TooLarge(_)) || run.facts().timed_out {
                true => anyhow!(AtLimit(error.into_text())),
                false => anyhow!(error.into_text()),
            }
        });
        Ok(Described(Manifest::new(info?)?, exports))
    }

    pub(super) async fn linked<'a>(
        &self,
        code: &'a Code,
        limits: &Limits,
    ) -> Result<&'a Arc<Linked>> {
        let link = || async {
            let component = self.component(code, limits).await?;
            Ok(Arc::new(Linked::new(self.linker(), &component)?))
        };
        // Boxed, as this is rare and every call's future would otherwise have room for it.
        code.linked.get_or_try_init(|| Box::pin(link())).await
    }

    async fn component(
        &self,
        code: &Code,
        limits: &Limits,
    ) -> Result<wasmtime::component::Component> {
        let cached = || async {
            let (compile_cache, engine, sha256) = (
                self.compile_cache.clone(),
                self.engine.wasmtime.clone(),
                code.sha256.clone(),
            );
            spawn_blocking(move || compile_cache.component(&engine, &sha256)).await
        };
        if let Some(Ok(component)) = cached().await? {
            return Ok(component);
        }
        let _permit = self.compilers.acquire().await?;
        let (compile_cache, sha256) = (self.compile_cache.clone(), code.sha256.clone());
        let _alone = spawn_blocking(move || compile_cache.lock(&sha256))
            .await?
            .context("cannot lock the compile cache")?;
        let store = async |compiled: Vec<u8>| {
            let (compile_cache, sha256) = (self.compile_cache.clone(), code.sha256.clone());
            spawn_blocking(move || compile_cache.put_component(&sha256, &compiled)).await?
        };
        let mut is_missing = cached().await?.is_none();
        if let Origin::Bundled(bundled) = code.origin
            && let Some(compiled) = bundled.compiled
        {
            if is_missing {
                store(spawn_blocking(move || unpack(compiled)).await?).await?;
            }
            match cached().await? {
                Some(Ok(component)) => return Ok(component),
                _ => is_missing = true,
            }
            tracing::debug!(
                "the packaged code of {} does not suit this computer",
                bundled.name
            );
        }
        if is_missing {
            let (origin, sha256) = (code.origin.clone(), code.sha256.clone());
            let wasm = spawn_blocking(move || contents(&origin, &sha256)).await??;
            store(compiler::compile(&wasm, self.engine.cramped, limits).await?).await?;
        }
        let component = cached()
            .await?
            .context("its compiled code cannot be read back from the state folder")?;
        component.map_err(|error| anyhow!("it cannot be instantiated: {error:#}"))
    }
}

fn contents(origin: &Origin, sha256: &str) -> Result<Vec<u8>> {
    match origin {
        Origin::Bundled(bundled) => Ok(unpack(bundled.wasm)),
        Origin::Configured { file, .. } | Origin::Dropped(file) => {
            let wasm = disk::read(file, MAX_FILE).context("cannot read its file")?;
            ensure!(
                text::sha256(&wasm) == sha256,
                "its file changed while it was being loaded"
            );
            Ok(wasm)
        }
    }
}

fn unpack(packed: &[u8]) -> Vec<u8> {
    lz4_flex::decompress_size_prepended(packed).expect("the build packed it")
}
