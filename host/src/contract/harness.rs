//! A host with the one plugin under test, on a fresh scratch folder.

use super::cases::{Cases, ScratchPath};
use crate::{
    capability::Services,
    config::{self, Ask, Config, DatabaseGrant, Entry, FolderGrant, Secret},
    disk,
    dispatch::Dispatcher,
    registry::Plugin,
    runtime::{Purpose, Runtime},
    scope::Need,
    text,
};
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::json;
use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

const CLOSING_TIME: Duration = Duration::from_secs(10);

/// What every host of one run shares.
pub struct Harness<'a> {
    state_dir: PathBuf,
    lang: Option<String>,
    /// The plugin as it is with every need granted.
    pub preview: Plugin,
    cases: &'a Cases,
    folder: tempfile::TempDir,
}

pub struct TestHost {
    pub dispatcher: Arc<Dispatcher>,
    pub plugin: Arc<Plugin>,
    /// What the cases file's paths are relative to.
    pub scratch: PathBuf,
}

impl Drop for TestHost {
    fn drop(&mut self) {
        self.dispatcher.close();
    }
}

impl<'a> Harness<'a> {
    pub fn new(
        state_dir: PathBuf,
        lang: Option<String>,
        preview: Plugin,
        cases: &'a Cases,
    ) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("notedock-").tempdir();
        Ok(Self {
            state_dir,
            lang,
            preview,
            cases,
            folder: folder.context("cannot make a scratch folder")?,
        })
    }

    fn home(&self) -> PathBuf {
        disk::resolve(self.folder.path()).join("host")
    }

    /// Removes the last host's files. Windows waits for its tasks to end and close them.
    pub async fn clear(&self) -> Result<()> {
        let (home, start) = (self.home(), Instant::now());
        loop {
            match fs::remove_dir_all(&home) {
                Err(_) if !home.exists() => return Ok(()),
                Err(_) if start.elapsed() < CLOSING_TIME => {
                    tokio::time::sleep(Duration::from_millis(10)).await
                }
                removed => return removed.context("cannot clear the scratch folder"),
            }
        }
    }

    /// Takes the place of the host before it. `adjust` has the last word on the entry.
    pub async fn host(&self, adjust: impl FnOnce(&mut Entry)) -> Result<TestHost> {
        let home = self.home();
        self.clear().await?;
        let scratch = home.join("scratch");
        let in_cases = || text::path(&self.cases.file);
        self.fill(&scratch).with_context(in_cases)?;
        let mut config = self.config(&scratch).with_context(in_cases)?;
        let entry = &mut config.entries[0];
        for need in &self.preview.code.manifest.needs {
            if need.required && entry.grants.names().all(|(_, name)| name != need.name) {
                stand_in(need, entry, &home.join("empty"))?;
            }
        }
        adjust(entry);

        // Compiled code is worth keeping. The indexes of scratch folders go with those folders.
        let mut runtime = Runtime::new(&self.state_dir, Purpose::Command)?;
        runtime.services = Arc::new(Services::new(&home, false));
        let dispatcher = Dispatcher::start(runtime, Box::new(move || Ok(config.clone())))?;
        let snapshot = dispatcher.registry.loaded().await;
        if let Some(problem) = snapshot.problems.first() {
            bail!("the plugin does not load: {}", problem.why);
        }
        let plugin = snapshot
            .plugins
            .first()
            .context("the plugin is not enabled")?;
        if let Some(warning) = plugin.warnings().first() {
            bail!("{}: [grants]: {}", in_cases(), text::one_line(warning));
        }
        Ok(TestHost {
            plugin: plugin.clone(),
            dispatcher,
            scratch,
        })
    }

    fn fill(&self, scratch: &Path) -> Result<()> {
        let place = |path: &ScratchPath| -> Result<PathBuf> {
            let path = scratch.join(&path.0);
            fs::create_dir_all(path.parent().unwrap_or(scratch))?;
            Ok(path)
        };
        fs::create_dir_all(scratch)?;
        for (path, source) in &self.cases.copy {
            let source = self.cases.file.with_file_name("").join(source);
            copy(&source, &place(path)?)
                .with_context(|| format!("cannot copy {}", text::path(&source)))?;
        }
        for (path, text) in &self.cases.files {
            fs::write(place(path)?, text)
                .with_context(|| format!("cannot write `{}`", path.0.display()))?;
        }
        for (path, sql) in &self.cases.databases {
            database(&place(path)?, sql)
                .with_context(|| format!("cannot make the database `{}`", path.0.display()))?;
        }
        for kind in ["folders", "databases"] {
            let grants = self.cases.grants.get(kind).and_then(|all| all.as_object());
            let paths = (grants.into_iter().flatten())
                .filter_map(|(_, grant)| grant.as_str().or(grant["path"].as_str()));
            for path in paths {
                let path = ScratchPath::try_from(PathBuf::from(path));
                let path = place(&path.map_err(|why| anyhow!(why))?)?;
                match kind {
                    _ if path.exists() => {}
                    "folders" => fs::create_dir_all(path)?,
                    _ => database(&path, "")?,
                }
            }
        }
        Ok(())
    }

    /// The config whose one entry is the cases file's `[grants]`.
    fn config(&self, scratch: &Path) -> Result<Config> {
        let (name, mut entry) = (&self.preview.code.manifest.name, self.cases.grants.clone());
        for key in ["file", "bundled", "sha256"] {
            ensure!(
                !entry.contains_key(key),
                "`grants.{key}` has no place here: the command line names the plugin"
            );
        }
        entry.insert("file".into(), "plugin.wasm".into());
        let toml = toml_edit::ser::to_string(&json!({"plugins": {name: entry}}))?;
        let file = scratch.join("grants.toml");
        let reword = |why: &str| {
            anyhow!(
                why.replace(&format!("{}:1: ", file.display()), "")
                    .replace(&format!("`plugins.{name}."), "`grants.")
            )
        };
        let mut config =
            config::parse(&toml, &file, &[]).map_err(|error| reword(&error.to_string()))?;
        for input in &config.inputs {
            ensure!(
                disk::resolve(input).starts_with(scratch),
                "{} is outside the scratch folder. Bring it in with [copy]",
                text::path(input)
            );
        }
        let entry = &mut config.entries[0];
        if !entry.faults.is_empty() {
            return Err(reword(&entry.faults.join("\n")));
        }
        entry.origin = self.preview.entry.origin.clone();
        config.lang = self.lang.clone();
        // The plugin may write the file that the paths were relative to, which must not reload it.
        config.file = scratch.with_file_name("none.toml");
        Ok(config)
    }
}

/// Grants a need with something that is empty or made up.
fn stand_in(need: &Need, entry: &mut Entry, folder: &Path) -> Result<()> {
    let (grants, name, path) = (
        &mut entry.grants,
        need.name.clone(),
        folder.join(&need.name),
    );
    let value = need.suggestion.clone().unwrap_or("placeholder".into());
    fs::create_dir_all(folder)?;
    match need.kind.as_str() {
        "folder" => {
            fs::create_dir(&path)?;
            let grant = FolderGrant {
                path,
                write: true,
                ..Default::default()
            };
            grants.folders.insert(name, grant.into());
        }
        "database" => {
            database(&path, "")?;
            let grant = DatabaseGrant::of(&path).map_err(|why| anyhow!(why))?;
            grants.databases.insert(name, grant);
        }
        "http" => drop(grants.origins.insert(name, vec![])),
        "query" => drop(grants.queries.insert(name, vec![])),
        "credential" => {
            let credential = config::Credential {
                origin: String::new(),
                secret: None,
                header: None,
            };
            grants.credentials.insert(name, credential);
        }
        "setting" => drop(grants.settings.insert(name, value)),
        "secret" => drop(grants.secrets.insert(name, Secret(text::random(16)))),
        kind => grants.asks.extend(Ask::named(kind)),
    }
    Ok(())
}

fn database(path: &Path, sql: &str) -> Result<()> {
    let database = rusqlite::Connection::open(path)?;
    // With no ATTACH, and so no VACUUM INTO, the SQL writes this file only.
    database.set_limit(rusqlite::limits::Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    // Setting the version gives even an empty database its header.
    database.execute_batch("PRAGMA synchronous = OFF; PRAGMA user_version = 0")?;
    Ok(database.execute_batch(sql)?)
}

/// Follows links, so that the scratch folder holds none that lead out of it.
fn copy(from: &Path, to: &Path) -> Result<()> {
    let metadata = from.metadata()?;
    if metadata.is_dir() {
        ensure!(
            !to.starts_with(disk::resolve(from)),
            "it holds the scratch folder itself"
        );
        fs::create_dir_all(to)?;
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name))?;
        }
        return Ok(());
    }
    ensure!(metadata.is_file(), "{} is no regular file", from.display());
    std::io::copy(&mut fs::File::open(from)?, &mut fs::File::create(to)?)?;
    Ok(())
}
