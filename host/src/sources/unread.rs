//! The files in a source's folders whose format it does not read.

use super::{Sources, scan::takes};
use crate::{
    registry::Plugin,
    scope::{Reach, Roots},
    text,
    wit::document_source::FileSet,
};
use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

const MOST_NAMED: usize = 12;

fn extension(path: &str) -> String {
    let own = Path::new(path)
        .extension()
        .map(|own| own.to_string_lossy().to_lowercase());
    own.map_or("with no extension".into(), |own| {
        format!(".{}", text::clip(&own, 20))
    })
}

impl Sources {
    /// Each set of files that a plugin has said it reads, with its folder.
    fn file_sets(&self, plugin: &Plugin, roots: &Roots) -> Vec<(PathBuf, FileSet)> {
        let sets = self
            .unlimited(plugin, roots)
            .map(|source| source.file_sets())
            .unwrap_or_default();
        let folders = &plugin.effective.grants.folders;
        sets.into_iter()
            .filter_map(|set| Some((folders.get(&set.need)?.path.clone(), set)))
            .collect()
    }

    /// A sentence that counts, by extension, the files in a plugin's folders that no source reads. A plugin
    /// that serves resources of its own may have a use for them. Every source must have been indexed.
    pub fn unread_files(&self, plugin: &Plugin) -> Option<String> {
        let (registry, roots) = (&self.invoker.registry, Roots::Any);
        let all = Vec::from_iter(
            registry
                .now()
                .plugins
                .iter()
                .flat_map(|one| self.file_sets(one, &roots)),
        );
        let (scope, mut counts) = (
            plugin.scope(&Reach::local(roots.clone())),
            HashMap::<String, usize>::new(),
        );
        for (top, own) in self
            .file_sets(plugin, &roots)
            .into_iter()
            .filter(|_| !plugin.code.exports.resources)
        {
            let (files, mut after) = (
                registry
                    .runtime
                    .services
                    .snapshots
                    .get(&scope.folder(&own.need).ok()?),
                Some(String::new()),
            );
            while let Some(page) = after.and_then(|after| files.page(&after).ok()) {
                let is_read = |path: &str| {
                    all.iter()
                        .any(|(other, set)| top.join(path).starts_with(other) && takes(set, path))
                };
                let unread = page.entries.iter().filter(|file| !is_read(&file.path));
                unread.for_each(|file| *counts.entry(extension(&file.path)).or_default() += 1);
                after = page.next;
            }
        }
        let indexed = self
            .unlimited(plugin, &roots)
            .and_then(|source| source.indexed());
        for path in indexed.iter().flat_map(|indexed| &indexed.unread) {
            *counts.entry(extension(path)).or_default() += 1;
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(&b.0)));
        let others: usize = counts.iter().skip(MOST_NAMED).map(|(_, count)| count).sum();
        let named = counts
            .iter()
            .take(MOST_NAMED)
            .map(|(extension, count)| format!("{count} {extension}"));
        let named = Vec::from_iter(named.chain((others > 0).then(|| format!("{others} others"))));
        (!named.is_empty())
            .then(|| format!("Files whose format is not read: {}.", named.join(", ")))
    }

    /// Says so if a caller can reach a file at this path, and the plugin does not read its format.
    pub fn unread_format(&self, plugin: &Plugin, reach: &Reach, path: &str) -> Option<String> {
        let (sets, scope) = (self.file_sets(plugin, &reach.roots), plugin.scope(reach));
        let snapshots = &self.invoker.registry.runtime.services.snapshots;
        let exists = |(_, set): &(PathBuf, FileSet)| {
            scope
                .folder(&set.need)
                .and_then(|folder| snapshots.open(folder)?.stat(path))
                .is_ok()
        };
        let is_unread = sets.iter().all(|(_, set)| !takes(set, path)) && sets.iter().any(exists);
        let hint = if plugin.code.exports.page_images && plugin.ocr_languages().is_none() {
            " Save a document in a newer format, or for an image, add --ocr."
        } else {
            ""
        };
        is_unread.then(|| {
            format!(
                "`{}` is there, but its format ({}) is not read.{hint}",
                text::clip(path, 200),
                extension(path)
            )
        })
    }
}
