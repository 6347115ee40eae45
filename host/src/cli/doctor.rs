//! `doctor`: prints what is wrong with the set-up, and how to fix it.

use super::{
    Options,
    output::{self, Waiting},
};
use crate::{
    doctor::{self, Finding, Findings, Level},
    invoke::Caller,
    runtime::Purpose,
    scope::Roots,
    text::one_line,
};
use anyhow::Result;
use std::process::ExitCode;

pub async fn run(options: Options) -> ExitCode {
    let mut findings = Findings::default();
    if let Err(error) = examine(options, &mut findings).await {
        for line in format!("{error:#}").lines() {
            findings.fault(
                line,
                "Correct that, then run `notedock doctor` again for the other checks.",
            );
        }
    }
    findings.0.iter().for_each(show);
    let [faults, warnings] = [Level::Fault, Level::Warning].map(|level| findings.count(level));
    output::say(&format!("\nFaults: {faults}. Warnings: {warnings}."));
    ExitCode::from(u8::from(faults > 0))
}

async fn examine(options: Options, findings: &mut Findings) -> Result<()> {
    doctor::check_state(
        &options.state_dir()?,
        &super::history::folders_in_use(&options),
        findings,
    )?;
    let dispatcher = options.start(Purpose::Command)?;
    let (sender, notices) = tokio::sync::mpsc::channel(256);
    let caller = Caller {
        notices: Some(sender),
        ..Caller::local(Roots::Any)
    };
    let checks = doctor::check_server(&dispatcher, &caller, findings);
    Waiting::new()
        .on(Some(&dispatcher), Some(notices), checks)
        .await;
    Ok(())
}

fn show(finding: &Finding) {
    let level = match finding.level {
        Level::Ok => "ok",
        Level::Warning => "warning",
        Level::Fault => "fault",
    };
    output::say(&format!("{level:<8} {}", one_line(&finding.what)));
    if let Some(fix) = &finding.fix {
        output::say(&format!("    fix: {}", one_line(fix)));
    }
}
