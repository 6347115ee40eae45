//! What every plugin that exports `table-source` must do.

use super::{damaged, harness::TestHost, report::Report};
use crate::{
    scope::{Reach, Roots},
    wit::Error,
};
use anyhow::Result;

const READS: &str = "the source reads the tables that it lists";

pub async fn check(host: &TestHost, report: &mut Report) -> Result<()> {
    let (sources, reach) = (
        &host.dispatcher.sources,
        Reach::local(Roots::Any).unlimited(),
    );
    let read = || sources.tables(host.plugin.clone(), reach.clone());
    let contents = match read().await {
        Ok(contents) => contents,
        Err(Error::Denied(why)) => {
            report.skip(READS, why);
            return Ok(());
        }
        Err(error) => {
            report.check(READS, vec![error.into_text()]);
            return Ok(());
        }
    };
    let name = format!("{READS} ({})", contents.parts.len());
    report.check(&name, damaged::plugin_faults(&contents.skipped));

    if !contents.file_sets.is_empty() {
        for set in &contents.file_sets {
            damaged::write(host, &set.need, &set.extensions)?;
        }
        let faults = match read().await {
            Ok(after) => damaged::new_faults(&contents.skipped, after.skipped),
            Err(error) => vec![error.into_text()],
        };
        report.check("the tables survive damaged files", faults);
    }
    Ok(())
}
