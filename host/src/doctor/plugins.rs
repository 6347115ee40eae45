//! Whether each plugin loads, and can reach what it was granted.

use super::{Findings, Level, shell_path};
use crate::{
    capability::sqlite::Connection,
    config::{Config, Entry, Origin},
    platform,
    registry::{Plugin, Problem, Snapshot},
    scope::{EffectiveGrants, Reach, Roots, Scope},
    text,
};
use std::sync::Arc;

pub fn check(snapshot: &Snapshot, findings: &mut Findings) {
    for plugin in &snapshot.plugins {
        let faults = findings.count(Level::Fault);
        grants(&plugin.entry, &snapshot.config, findings);
        if findings.count(Level::Fault) == faults {
            let reach = plugin.entry.reach().join(", ");
            let and = if reach.is_empty() {
                ""
            } else {
                ", and may reach "
            };
            findings.ok(&format!("{} loads{and}{reach}", plugin.name()));
        }
        entry(snapshot, plugin, findings);
    }
    for one in &snapshot.problems {
        problem(one, findings);
    }
}

/// What an entry may reach when no roots narrow it.
pub fn scope(entry: &Entry, config: &Config) -> Scope {
    let effective = EffectiveGrants {
        grants: entry.grants.clone(),
        exclusions: config.exclusions_for(&entry.name),
        protected: config.protected.clone(),
        ..EffectiveGrants::default()
    };
    Scope::new(Arc::new(effective), Reach::local(Roots::Any))
}

fn in_config(entry: &Entry) -> String {
    format!("under [plugins.{}] in the config", entry.name)
}

fn entry(snapshot: &Snapshot, plugin: &Plugin, findings: &mut Findings) {
    let (entry, name) = (&plugin.entry, plugin.name());
    for warning in snapshot.warnings(plugin) {
        let fix = format!("Correct that {}.", in_config(entry));
        findings.warning(&format!("{name}: {warning}"), &fix);
    }
    if let Origin::Configured { file, sha256: None } = &entry.origin {
        findings.warning(
            &format!("{name} is not pinned, so whatever replaces its file gets its grants"),
            &format!("notedock plugin add {} --name {name}", shell_path(file)),
        );
    }
}

fn problem(
    Problem {
        entry,
        why,
        ungranted,
        ..
    }: &Problem,
    findings: &mut Findings,
) {
    let what = format!("{} ({}) is not offered: {why}", entry.name, entry.origin);
    match (&entry.origin, ungranted) {
        (Origin::Bundled(_), true) if entry.grants.folders.is_empty() && entry.grants.databases.is_empty() => {
            findings.ok(&format!("{} is not in use: it was given no source", entry.name));
        }
        (Origin::Dropped(file), true) => {
            findings.warning(&what, &format!("notedock plugin add {}", shell_path(file)));
        }
        (Origin::Dropped(file), false) => findings.fault(
            &what,
            &format!(
                "Replace or delete {0}, or name it in the config with `notedock plugin add {0} --name NAME`.",
                shell_path(file)
            ),
        ),
        _ if entry.address.is_some() && entry.faults.is_empty() => findings.fault(&what, &format!("Run `notedock plugin update {0}`, or `notedock plugin remove {0}`.", entry.name)),
        (Origin::Configured { file, .. }, _) if entry.faults.is_empty() => findings.fault(
            &what,
            &format!(
                "Add it again with `notedock plugin add {} --name {1}`, or run `notedock plugin remove {1}`.",
                shell_path(file),
                entry.name
            ),
        ),
        _ => findings.fault(
            &what,
            &format!("Restore what is missing, or correct it {}.", in_config(entry)),
        ),
    }
}

fn grants(entry: &Entry, config: &Config, findings: &mut Findings) {
    let mut fault =
        |what: String, fix: &str| findings.fault(&format!("{}: {what}", entry.name), fix);
    for refusal in scope(entry, config).refusals() {
        fault(
            refusal,
            "Grant a place that is not excluded, outside notedock's own folders.",
        );
    }
    for grant in entry.grants.folders.values() {
        let shown = text::path(&grant.path);
        if let Err(error) = grant.path.read_dir() {
            fault(
                format!("cannot list {shown}: {error}"),
                "Give this user the right to read it.",
            );
        } else if grant.write
            && let Err(error) = platform::check_writable(&grant.path)
        {
            let fix = "Give this user the right to write there, or make the grant read-only.";
            fault(format!("cannot write to {shown}: {error}"), fix);
        }
    }
    for grant in entry
        .grants
        .databases
        .values()
        .filter(|grant| grant.reader.is_none())
    {
        let opened = Connection::granted(&grant.path, grant.immutable);
        if let Err(error) = opened.and_then(|database| database.check_readable()) {
            let error = error.into_text();
            fault(
                format!(
                    "cannot read the database {}: {error}",
                    text::path(&grant.path)
                ),
                "Grant a SQLite file that this user can read. For one in WAL mode in a read-only folder, \
                 with no journal beside it, set `immutable = true`.",
            );
        }
    }
}
