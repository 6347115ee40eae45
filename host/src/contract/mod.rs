//! The harness behind `plugin test`.
//!
//! A [`Harness`] starts a real host with the one plugin, on a fresh scratch folder each time. The
//! checks that every plugin must pass run first, then the author's [`Cases`], into one [`Report`].

mod cases;
mod checks;
mod damaged;
mod edge_cases;
mod expect;
mod harness;
mod portable;
mod report;
mod run;
mod source;
mod tables;

pub use cases::Cases;
pub use harness::Harness;
pub use report::Report;

pub async fn run(harness: &Harness<'_>, cases: &Cases, report: &mut Report) -> anyhow::Result<()> {
    checks::check(harness, report).await?;
    for case in &cases.case {
        let host = harness.host(|_| {}).await?;
        report.check(&case.name, run::case(&host, case).await);
    }
    harness.clear().await
}
