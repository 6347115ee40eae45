//! What each MCP client's config starts.

use super::Findings;
use crate::{install::clients::Client, platform};
use clap::ValueEnum;
use std::path::Path;

pub fn check(findings: &mut Findings) {
    for client in Client::value_variants() {
        let Some(entry) = client.config().ok().and_then(|config| config.installed()) else {
            continue;
        };
        let name = client.to_possible_value().expect("none is hidden");
        let (name, program) = (name.get_name(), Path::new(&entry.command));
        let flags = platform::shell_words(entry.args.iter().filter(|arg| *arg != "serve"));
        if program.is_absolute() && !program.exists() {
            findings.warning(
                &format!("{name} starts {}, which is not there", entry.command),
                &format!("notedock connect {name} --install {flags}"),
            );
        } else {
            findings.ok(&format!(
                "{name} starts notedock. To check what it serves: notedock doctor {flags}"
            ));
        }
    }
}
