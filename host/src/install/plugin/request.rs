//! Which grants the operator gives: by flag, and then by question.

use super::{
    Operator,
    grant::{self, Grant},
};
use crate::{runtime::Manifest, scope::Need, text};
use anyhow::{Context, Result, bail, ensure};
use std::{collections::BTreeMap, path::PathBuf};
use toml_edit::Item;

/// The values of `--grant` and `--grant-write`, each `NEED` or `NEED=VALUE`.
#[derive(Default)]
pub struct GrantRequest {
    pub grant: Vec<String>,
    pub grant_write: Vec<String>,
}

/// By the need's name.
type Grants<'a> = BTreeMap<&'a str, (&'a Need, Grant)>;

impl GrantRequest {
    pub fn is_empty(&self) -> bool {
        self.grant.is_empty() && self.grant_write.is_empty()
    }

    /// The plugin's needs, and one for each other name that is granted, if it takes variables.
    pub fn needs(&self, manifest: &Manifest, operator: &impl Operator) -> Result<Vec<Need>> {
        let mut needs = manifest.needs.clone();
        for (name, value) in self.grant.iter().filter_map(|flag| flag.split_once('=')) {
            // One of these, or a misspelling of one, was meant as a grant.
            let is_a_need = ["files", "http"]
                .iter()
                .any(|need| strsim::osa_distance(need, name) <= 1);
            if manifest.through_wasi.variables
                && !is_a_need
                && needs.iter().all(|need| need.name != name)
            {
                ensure!(
                    text::is_name(name),
                    "a variable's name is {}",
                    text::NAME_RULE
                );
                let is_secret = value.starts_with("env:") || value.starts_with("file:");
                let kind = if is_secret { "secret" } else { "setting" };
                operator.say(&format!(
                    "`{name}` is given as a variable, and kept as a {kind}."
                ));
                needs.push(Need {
                    kind: kind.into(),
                    name: name.into(),
                    reason: String::new(),
                    required: false,
                    writes: false,
                    suggestion: None,
                });
            }
        }
        Ok(needs)
    }

    pub fn parse<'a>(&self, needs: &'a [Need], protected: &[PathBuf]) -> Result<Grants<'a>> {
        let mut grants = Grants::new();
        let flags = (self.grant.iter().map(|flag| (flag, false)))
            .chain(self.grant_write.iter().map(|flag| (flag, true)));
        for (flag, write) in flags {
            let (name, value) = flag.split_once('=').unzip();
            let name = name.unwrap_or(flag);
            let Some(need) = needs.iter().find(|need| need.name == name) else {
                let hint = text::suggest(name, needs.iter().map(|need| need.name.as_str()));
                bail!("the plugin has no need `{name}`.{hint}");
            };
            ensure!(
                !write || need.kind == "folder" && need.writes,
                "--grant-write {name}: that is not a folder that the plugin asks to write to"
            );
            let given = match value {
                None if write => None,
                value => Some(
                    Grant::parse(need, value, protected)
                        .with_context(|| format!("cannot grant `{name}`"))?,
                ),
            };
            let mut grant = match (grants.remove(name).map(|(_, grant)| grant), given) {
                (Some(Grant::Origins(some)), Some(Grant::Origins(more))) => {
                    Grant::Origins([some, more].concat())
                }
                (Some(_), Some(_)) => bail!("`{name}` is granted twice"),
                (earlier, given) => earlier
                    .or(given)
                    .unwrap_or(Grant::Folder { path: None, write }),
            };
            if let Grant::Folder { write: allowed, .. } = &mut grant {
                *allowed = write;
            }
            grants.insert(&need.name, (need, grant));
        }
        Ok(grants)
    }
}

/// Asks the operator, if there is one, about the needs that neither the flags nor the entry grant.
pub fn complete<'a>(
    grants: &mut Grants<'a>,
    needs: &'a [Need],
    old: Option<&Item>,
    protected: &[PathBuf],
    operator: Option<&impl Operator>,
) -> Result<()> {
    let mut missing = vec![];
    for need in needs {
        if old.is_some_and(|old| grant::is_held(need, old)) {
            continue;
        }
        match grants.get(need.name.as_str()) {
            Some((_, Grant::Folder { path: None, .. })) => missing.push(grant::flag(need)),
            Some(_) => {}
            None => {
                match operator
                    .map(|operator| operator.choose_grant(need, protected))
                    .transpose()?
                    .flatten()
                {
                    Some(grant) => drop(grants.insert(&need.name, (need, grant))),
                    None => missing.extend(need.required.then(|| grant::flag(need))),
                }
            }
        }
    }
    ensure!(
        missing.is_empty(),
        "nothing was changed, as the plugin needs more. Give {}",
        missing.join(" ")
    );
    Ok(())
}
