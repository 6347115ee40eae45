//! What every plugin that exports `document-source` must do.

use super::{
    harness::TestHost,
    report::{Report, grouped},
};
use crate::{
    index_status::{IndexSource, Indexed},
    scope::Roots,
    sources::Source,
    wit::{Error, document_source::FileSet},
};
use anyhow::Result;
use std::{collections::HashSet, fs, sync::Arc};

const PARSES: &str = "the source parses what it lists";
/// The starts of the reasons that blame the plugin rather than the file.
const PLUGIN_FAULTS: [&str; 4] = [
    "the plugin crashed",
    "the plugin gave",
    "the plugin's answer",
    "its `fields`",
];
/// What a failed download or a wrong extension leaves.
const DAMAGED: [(&str, &[u8]); 5] = [
    ("empty", b""),
    ("binary", b"\0\xff\xfe\x80PK\x03\x04\0\0"),
    ("cut short", b"{\"a\": [\"\xed\x95"),
    ("other JSON", b"[null, 1]"),
    ("50% 한 #1?", b"plain text\r\n"),
];

pub async fn check(host: &TestHost, report: &mut Report) -> Result<()> {
    let Some(source) = host.dispatcher.sources.unlimited(&host.plugin, &Roots::Any) else {
        return Ok(());
    };
    let indexed = match source.current().await {
        Ok(indexed) => indexed,
        Err(Error::Denied(why)) => {
            report.skip(PARSES, why);
            return Ok(());
        }
        Err(error) => {
            report.check(PARSES, vec![error.into_text()]);
            return Ok(());
        }
    };
    let documents = indexed.snapshot.documents();
    report.check(&format!("{PARSES} ({documents})"), plugin_faults(&indexed));
    let mut seen = HashSet::new();
    let uris = indexed
        .snapshot
        .uris()
        .map_err(|error| anyhow::anyhow!("{error}"))?;
    let repeated = uris.into_iter().filter(|(uri, _)| !seen.insert(*uri));
    let repeated = repeated.map(|(uri, _)| (uri.into(), "two documents have this URI".into()));
    report.check("each document has a URI of its own", grouped(repeated));

    let sets = source.file_sets();
    if !sets.is_empty() {
        let before: HashSet<_> = indexed.skipped.iter().map(|(path, _)| path).collect();
        let mut faults = match with_damaged_files(host, &source, &sets).await? {
            Ok(indexed) => indexed.skipped.clone(),
            Err(error) => vec![(
                "indexing".into(),
                format!("the plugin crashed: {}", error.into_text()),
            )],
        };
        faults.retain(|(path, why)| !before.contains(path) && is_plugin_fault(why));
        report.check("the source survives damaged files", grouped(faults));
    }
    Ok(())
}

fn is_plugin_fault(why: &str) -> bool {
    PLUGIN_FAULTS.iter().any(|start| why.starts_with(start))
}

fn plugin_faults(indexed: &Indexed) -> Vec<String> {
    grouped(
        indexed
            .skipped
            .iter()
            .filter(|(_, why)| is_plugin_fault(why))
            .cloned(),
    )
}

/// Leaves the files in the scratch folder, so it comes last for this host.
async fn with_damaged_files(
    host: &TestHost,
    source: &Source,
    sets: &[FileSet],
) -> Result<Result<Arc<Indexed>, Error>> {
    let is_plain = |extension: &&String| !extension.contains(['/', '\0']) && extension.len() < 100;
    for set in sets {
        let Some(grant) = host.plugin.effective.grants.folders.get(&set.need) else {
            continue;
        };
        let any = ["dat".to_owned()];
        let extensions = if set.extensions.is_empty() {
            &any[..]
        } else {
            &set.extensions
        };
        for extension in extensions.iter().filter(is_plain) {
            for (name, bytes) in DAMAGED {
                let name = format!("{name}.{extension}");
                if crate::platform::name_refusal(&name).is_some() {
                    continue;
                }
                let file = grant.path.join(name);
                fs::write(&file, bytes)?;
                host.dispatcher
                    .registry
                    .runtime
                    .services
                    .snapshots
                    .touch(&file);
            }
        }
    }
    Ok(source.current().await)
}
