//! Child processes: running one, bounding its life, and reading what it uses from `/proc`.

use anyhow::{Context, Result, ensure};
use std::{
    collections::HashMap,
    fs,
    process::{Child, ChildStdin, ChildStdout, Command, Stdio},
    sync::mpsc::{self, RecvTimeoutError, Sender},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};
use tempfile::NamedTempFile;

/// Linux reports CPU time in these, whatever the kernel's own rate.
pub const TICKS_A_SECOND: f64 = 100.0;

/// The standard output of a command that must succeed.
pub fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let ran = (command.output()).with_context(|| format!("cannot run {name}. Is it installed?"))?;
    let why = String::from_utf8_lossy(&ran.stderr);
    ensure!(ran.status.success(), "{name} failed: {why}");
    Ok(String::from_utf8_lossy(&ran.stdout).into())
}

/// A server. It is killed when dropped, or when its time is up, which frees a blocked reader.
pub struct Process {
    id: u32,
    log: NamedTempFile,
    warden: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Process {
    pub fn start(mut command: Command, life: Duration) -> Result<(Self, ChildStdin, ChildStdout)> {
        let log = NamedTempFile::new()?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = (command.stderr(log.reopen()?).spawn())
            .with_context(|| format!("cannot run {}", command.get_program().display()))?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (input, output) = pipes.expect("both are piped");
        let id = child.id();
        let (held, released) = mpsc::channel();
        let warden = thread::spawn(move || {
            if released.recv_timeout(life) == Err(RecvTimeoutError::Disconnected) {
                await_exit(&mut child);
            }
            child.kill().ok();
            child.wait().ok();
        });
        let warden = Some((held, warden));
        Ok((Self { id, log, warden }, input, output))
    }

    /// Its standard error so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log.path()).unwrap_or_default()).into()
    }

    /// A number in its `status`, such as `Threads`. Sizes, such as `VmHWM`, come in bytes.
    pub fn status(&self, key: &str) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.id))?;
        field(&status, key).with_context(|| format!("the server has ended: {}", self.log()))
    }

    pub fn reset_peak(&self) -> Result<()> {
        Ok(fs::write(format!("/proc/{}/clear_refs", self.id), "5")?)
    }

    pub fn descriptors(&self) -> Result<f64> {
        Ok(fs::read_dir(format!("/proc/{}/fd", self.id))?.count() as f64)
    }

    /// The CPU ticks and context switches that it uses while this thread sleeps for `period`.
    pub fn activity(&self, period: Duration) -> Result<(f64, f64)> {
        let (ticks, before) = (self.ticks()?, self.switches()?);
        thread::sleep(period);
        let switches = (self.switches()?.into_iter())
            .map(|(thread, count)| count - before.get(&thread).unwrap_or(&0.0));
        Ok((self.ticks()? - ticks, switches.sum()))
    }

    /// The CPU ticks that it has used.
    pub fn ticks(&self) -> Result<f64> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.id))?;
        let (_, after_name) = stat.rsplit_once(')').context("/proc gave no stat")?;
        let user_and_system = after_name.split_whitespace().skip(11).take(2);
        user_and_system.map(|ticks| Ok(ticks.parse::<f64>()?)).sum()
    }

    /// By thread, because a thread that ends takes its count along.
    fn switches(&self) -> Result<HashMap<String, f64>> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.id))?;
        let counts = threads.flatten().filter_map(|thread| {
            let status = fs::read_to_string(thread.path().join("status")).ok()?;
            let count = field(&status, "voluntary_ctxt_switches")?
                + field(&status, "nonvoluntary_ctxt_switches")?;
            Some((thread.file_name().into_string().ok()?, count))
        });
        Ok(counts.collect())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Some((held, warden)) = self.warden.take() {
            drop(held);
            warden.join().ok();
        }
    }
}

/// Gives a server whose input has ended time to close its caches, so that its next start is warm.
fn await_exit(child: &mut Child) {
    let started = Instant::now();
    while matches!(child.try_wait(), Ok(None)) && started.elapsed() < Duration::from_secs(2) {
        thread::sleep(Duration::from_millis(2));
    }
}

fn field(status: &str, key: &str) -> Option<f64> {
    let value = (status.lines()).find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
    match value.trim().strip_suffix(" kB") {
        Some(kibibytes) => Some(kibibytes.parse::<f64>().ok()? * 1024.0),
        None => value.trim().parse().ok(),
    }
}
