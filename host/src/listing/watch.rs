//! The system's events for one granted folder.

use crate::{disk, platform, text};
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use std::path::{Path, PathBuf};

pub struct Watch {
    top: PathBuf,
    watcher: RecommendedWatcher,
}

impl Watch {
    /// `touch` gets each path that may have changed, and `top` when events were lost.
    pub fn start(top: &Path, touch: impl Fn(&Path) + Send + 'static) -> Option<Self> {
        let everything = top.to_path_buf();
        let on_event = move |event: notify::Result<notify::Event>| match event {
            Ok(event) if !disk::changes_something(&event) => {}
            Ok(event) if !event.need_rescan() => event.paths.iter().for_each(|path| touch(path)),
            _ => touch(&everything),
        };
        // Indexing opens every file, and each of those would be an event too.
        let kinds =
            Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let watcher =
            RecommendedWatcher::new(on_event, kinds).inspect_err(|error| warn(top, error));
        Some(Self {
            top: top.into(),
            watcher: watcher.ok()?,
        })
    }

    /// False if changes in the folder would be missed. inotify watches one folder at a time, so hidden
    /// and excluded ones cost nothing.
    pub fn add(&mut self, folder: &str) -> bool {
        let mode = match platform::WATCHES_TREES {
            false => RecursiveMode::NonRecursive,
            true if folder.is_empty() => RecursiveMode::Recursive,
            true => return true,
        };
        let path = match folder {
            "" => self.top.clone(),
            _ => self.top.join(folder),
        };
        if let Some(system) = platform::without_events(&path) {
            tracing::info!(
                "polling {}, as {system} does not report changes made elsewhere",
                text::path(&self.top)
            );
            return false;
        }
        match self.watcher.watch(&path, mode) {
            // A folder that was gone for a moment has an event on its way, and one that is
            // unreadable has nothing to watch.
            Err(error)
                if !matches!(error.kind, notify::ErrorKind::PathNotFound)
                    && path.read_dir().is_ok() =>
            {
                warn(&self.top, &error);
                false
            }
            _ => true,
        }
    }
}

fn warn(top: &Path, error: &notify::Error) {
    let (path, error) = (text::path(top), text::one_line(&error.to_string()));
    tracing::warn!("polling {path}, as it cannot be watched: {error}. See `notedock doctor`.");
}
