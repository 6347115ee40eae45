//! The `settings` import, and `wasi:config`.

use super::Imports;
use crate::wit::settings::{Host, Source};
use wasmtime::{
    Result, StoreContextMut,
    component::{ComponentType, Linker, Lower},
};

/// Versions before a release match only exactly, and components of both are about.
const CONFIG_STORES: [&str; 2] = [
    "wasi:config/store@0.2.0-draft",
    "wasi:config/store@0.2.0-rc.1",
];

#[derive(ComponentType, Lower)]
#[component(variant)]
#[expect(
    dead_code,
    reason = "the values are in memory, so reading them cannot fail"
)]
enum ConfigError {
    #[component(name = "upstream")]
    Upstream(String),
    #[component(name = "io")]
    Io(String),
}

pub fn link_config(linker: &mut Linker<Imports>) -> Result<()> {
    type Store<'a> = StoreContextMut<'a, Imports>;
    for name in CONFIG_STORES {
        let mut interface = linker.instance(name)?;
        interface.func_wrap("get", |store: Store<'_>, (key,): (String,)| {
            let found = store
                .data()
                .call
                .scope
                .effective()
                .variables()
                .find(|(name, _)| **name == key);
            Ok((Ok::<_, ConfigError>(found.map(|(_, value)| value.clone())),))
        })?;
        interface.func_wrap("get-all", |store: Store<'_>, (): ()| {
            let all = store.data().call.scope.effective().variables();
            let all: Vec<_> = all
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect();
            Ok((Ok::<_, ConfigError>(all),))
        })?;
    }
    Ok(())
}

impl Host for Imports {
    fn get(&mut self, name: String) -> Result<Option<String>> {
        let (effective, run) = (self.call.scope.effective(), &self.call.run);
        run.facts().read_language |= matches!(name.as_str(), "lang" | "locale");
        if name == "vaults" {
            return Ok(Some(self.call.vaults.clone()));
        }
        if !matches!(&*name, "locale" | "utc_offset") {
            let folder = || Some(effective.preopens().find(|(need, _)| **need == name)?.1);
            return Ok(effective
                .grants
                .settings
                .get(&name)
                .cloned()
                .or_else(folder));
        }
        run.note_reach();
        Ok(match name.as_str() {
            "locale" => sys_locale::get_locale(),
            _ => Some(jiff::ZonedDateTime::now().offset().seconds().to_string()),
        })
    }

    fn secret(&mut self, name: String) -> Result<Option<String>> {
        // What a run made from a secret must not be kept on disk, as lists otherwise are.
        self.call.run.note_reach();
        Ok(self
            .call
            .scope
            .effective()
            .grants
            .secrets
            .get(&name)
            .map(|secret| secret.0.clone()))
    }

    fn origins(&mut self, need: String) -> Result<Vec<String>> {
        Ok(self
            .call
            .scope
            .effective()
            .grants
            .origins
            .get(&need)
            .cloned()
            .unwrap_or_default())
    }

    fn granted(&mut self, need: String, write: bool) -> Result<bool> {
        Ok(self.call.scope.granted(&need, write))
    }

    fn sources(&mut self) -> Result<Vec<Source>> {
        Ok(self.call.sources.to_vec())
    }
}
