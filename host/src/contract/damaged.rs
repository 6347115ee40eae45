//! Gives a source damaged files, and tells its own faults from those of a file.

use super::{harness::TestHost, report::grouped};
use anyhow::Result;
use std::fs;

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

/// `skipped` has each file with its reason.
pub fn plugin_faults(skipped: &[(String, String)]) -> Vec<String> {
    let is_fault = |why: &str| PLUGIN_FAULTS.iter().any(|start| why.starts_with(start));
    grouped(skipped.iter().filter(|(_, why)| is_fault(why)).cloned())
}

/// The plugin's faults with the files that were not skipped before.
pub fn new_faults(before: &[(String, String)], mut after: Vec<(String, String)>) -> Vec<String> {
    after.retain(|(path, _)| before.iter().all(|(known, _)| known != path));
    plugin_faults(&after)
}

/// The files stay in the scratch folder.
pub fn write(host: &TestHost, need: &str, extensions: &[String]) -> Result<()> {
    let Some(grant) = host.plugin.effective.grants.folders.get(need) else {
        return Ok(());
    };
    let any = ["dat".to_owned()];
    let extensions = if extensions.is_empty() {
        &any
    } else {
        extensions
    };
    let is_plain = |extension: &&String| !extension.contains(['/', '\0']) && extension.len() < 100;
    for extension in extensions.iter().filter(is_plain) {
        for (name, bytes) in DAMAGED {
            let name = format!("{name}.{extension}");
            if crate::platform::name_refusal(&name).is_none() {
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
    Ok(())
}
