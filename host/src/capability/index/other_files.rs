//! Matches `file:` and `path:` against the files that are no documents, such as a vault's pictures.

use crate::{
    capability::Call,
    listing::ExcludedFiles,
    search::{FileQuery, Item, Request, Snapshot, Stop},
    wit::Error,
};
use rustc_hash::FxHashSet;
use std::ops::Range;

impl Call {
    /// How many such files of the folder `need` match, and one page of their paths in order.
    pub(super) fn other_files(
        &self,
        need: &str,
        index: &Snapshot,
        request: &Request<'_>,
        page: Range<usize>,
    ) -> Result<(usize, Vec<String>), Error> {
        let filter = &request.filter;
        let needs_a_document = request.like.or(request.within).is_some()
            || filter.tag.is_some()
            || !filter.conditions.is_empty();
        let Some(query) = FileQuery::read(request.query).filter(|_| !needs_a_document) else {
            return Ok((0, vec![]));
        };
        let scope = self.scope.folder(need)?;
        let (files, top) = (self.services.snapshots.get(&scope), &scope.grant().path);
        let observations = files.observations()?;
        let excluded = ExcludedFiles::read(
            top,
            observations.vaults.keys().map(|path| &**path),
            &ExcludedFiles::default(),
        );
        let indexed = FxHashSet::from_iter(index.records().map(|record| Item::split(record.key).1));
        let (mut total, mut paths, mut after) = (0, vec![], Some(String::new()));
        while let Some(listed) = after.map(|after| files.page(&after)).transpose()? {
            for file in listed.entries {
                let is_hidden = file.path.split('/').any(|name| name.starts_with('.'));
                if !is_hidden
                    && !indexed.contains(&*file.path)
                    && (filter.modified.as_ref())
                        .is_none_or(|time| time.contains(&file.modified_ns))
                    && query.matches(&file.path, Stop(&|| self.run.is_stopped()))?
                    && !excluded.contain(top, &file.path)
                {
                    paths.extend(page.contains(&total).then_some(file.path));
                    total += 1;
                }
            }
            after = listed.next;
        }
        Ok((total, paths))
    }
}
