//! What every plugin that exports `document-source` must do.

use super::{
    damaged,
    harness::TestHost,
    report::{Report, grouped},
};
use crate::{index_status::IndexSource, scope::Roots, wit::Error};
use anyhow::Result;
use std::collections::HashSet;

const PARSES: &str = "the source parses what it lists";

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
    report.check(
        &format!("{PARSES} ({documents})"),
        damaged::plugin_faults(&indexed.skipped),
    );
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
        for set in &sets {
            damaged::write(host, &set.need, &set.extensions)?;
        }
        let faults = match source.current().await {
            Ok(after) => damaged::new_faults(&indexed.skipped, after.skipped.clone()),
            Err(error) => vec![error.into_text()],
        };
        report.check("the source survives damaged files", faults);
    }
    Ok(())
}
