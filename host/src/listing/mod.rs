//! The files that a scope can reach in a granted folder, and how they change.
//!
//! A `walk` lists the files once. A [`FolderSnapshot`] keeps such a list current: its `watch` says
//! where to look again, and its `journal` records what was found to differ. The [`SnapshotCache`]
//! shares one snapshot among all the calls, indexers and subscribers that have the same scope.

mod journal;
mod obsidian;
mod snapshot;
mod snapshot_cache;
pub mod walk;
mod watch;

pub use obsidian::ExcludedFiles;
pub use snapshot::{FolderSnapshot, Observations};
pub use snapshot_cache::SnapshotCache;
