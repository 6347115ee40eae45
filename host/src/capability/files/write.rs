//! Changes to files: held to the scope and the limits here, and then made by the history's editor.

use crate::{
    capability::Call,
    config::fold_path,
    folder::{ScopedDir, fits, split},
    history::{self, Editor},
    scope::{FolderScope, Inside},
    wit::{
        Error,
        files::{Entry, Expect},
    },
};
use std::time::Instant;

pub struct Writer<'a> {
    pub scoped: &'a ScopedDir,
    pub need: &'a str,
    pub call: &'a Call,
}

impl<'a> From<&'a Expect> for history::Expect<'a> {
    fn from(expect: &'a Expect) -> Self {
        match expect {
            Expect::Anything => Self::Anything,
            Expect::Absent => Self::Absent,
            Expect::Sha256(hash) => Self::Sha256(hash),
        }
    }
}

impl Writer<'_> {
    pub fn write(&self, path: &str, bytes: &[u8], expect: &Expect) -> Result<Entry, Error> {
        self.call.charge(bytes.len())?;
        let real = self.target(path)?;
        fits(path, bytes.len() as u64, self.call.limits.file_size)?;
        self.edit(|editor| editor.write(real.as_str(), bytes, expect.into()))?;
        self.call.note_changed(self.need, real.as_str());
        self.scoped.stat(path)
    }

    pub fn rename(&self, path: &str, to: &str, expect: &Expect) -> Result<(), Error> {
        let (from, mut real) = (self.source(path)?, self.target(to)?);
        // On a disk that ignores case, a name that is only spelt anew leads to the file itself.
        if real == from
            && fold_path(self.scoped.scope.file(to)?.as_str()) == fold_path(from.as_str())
        {
            real = self
                .scoped
                .scope
                .file(&format!("./{}/{}", from.split().0, split(to).1))?;
        }
        self.edit(|editor| editor.rename(from.as_str(), real.as_str(), expect.into()))?;
        for path in [from, real] {
            self.call.note_changed(self.need, path.as_str());
        }
        Ok(())
    }

    pub fn trash(&self, path: &str, expect: &Expect) -> Result<String, Error> {
        let from = self.source(path)?;
        self.edit(|editor| {
            editor.trash(from.as_str(), expect.into(), |to| {
                !self.scoped.scope.is_protected(to)
            })
        })
        .inspect(|_| self.call.note_changed(self.need, from.as_str()))
    }

    pub fn remove_empty_folder(&self, path: &str) -> Result<bool, Error> {
        let (scope, folder) = (&self.scoped.scope, self.source(path)?);
        let is_allowed = |path: &str| scope.file(path).is_ok() && scope.writable(path).is_ok();
        self.edit(|editor| editor.remove_empty_folder(folder.as_str(), &is_allowed))
    }

    /// Where a write to `path` lands.
    fn target(&self, path: &str) -> Result<Inside, Error> {
        let scope = &self.scoped.scope;
        scope.writable(scope.file(path)?.as_str())?;
        let real = self.scoped.resolve(path)?;
        scope.writable(real.as_str())?;
        self.scoped.check_mounted(&real).map(|()| real)
    }

    /// What is to go from its place.
    fn source(&self, path: &str) -> Result<Inside, Error> {
        self.call.charge(0)?;
        let real = self.target(path)?;
        if real != self.scoped.spelt(path, FolderScope::file)? {
            let real = real.as_str();
            return Err(Error::InvalidArgument(format!(
                "`{path}` goes through a link. Name `{real}` itself."
            )));
        }
        Ok(real)
    }

    fn edit<T>(&self, edit: impl FnOnce(&mut Editor<'_>) -> Result<T, Error>) -> Result<T, Error> {
        let (call, _lock) = (self.call, self.call.lock_writes()?);
        let wait = |file: &std::fs::File| call.run.lock(file, Instant::now() + call.limits.time);
        let charge = || call.charge(0);
        call.with_change(|recorder| {
            let mut editor = Editor::new(&call.services.history, &self.scoped.top, recorder);
            (editor.largest, editor.wait, editor.charge) = (call.limits.file_size, &wait, &charge);
            edit(&mut editor)
        })
    }
}
