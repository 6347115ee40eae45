//! Writes for people and scripts. Text from plugins and notes cannot steer a terminal.

use crate::{
    dispatch::Dispatcher,
    messages::{Notice, level_name},
    text,
    wit::client::Level,
};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::{
    io::{IsTerminal, Write, stderr, stdout},
    sync::Arc,
    time::Duration,
};
use tokio::sync::mpsc;

/// A line on standard output, with control codes escaped.
pub fn say(line: &str) {
    // A reader that has gone, as `head` does, is no error.
    writeln!(stdout(), "{}", text::printable(line)).ok();
}

/// Contents on standard output: byte for byte into a file or pipe, and escaped on a terminal.
pub fn contents(bytes: &[u8]) {
    if stdout().is_terminal() {
        return say(String::from_utf8_lossy(bytes).trim_end_matches('\n'));
    }
    stdout()
        .write_all(bytes)
        .and_then(|()| stdout().flush())
        .ok();
}

/// JSON on standard output. What could steer a terminal is escaped in JSON's own way.
pub fn json(value: &serde_json::Value) {
    let (mut safe, mut buffer) = (String::new(), [0; 4]);
    for c in format!("{value:#}").chars() {
        let alone = &*c.encode_utf8(&mut buffer);
        if text::printable(alone) == alone {
            safe.push(c);
        } else {
            for unit in c.encode_utf16(&mut [0; 2]) {
                safe += &format!("\\u{unit:04x}");
            }
        }
    }
    say(&safe);
}

/// A line on standard error, with control codes escaped.
pub fn note(line: &str) {
    writeln!(stderr(), "{}", text::printable(line)).ok();
}

pub fn error(message: &str) {
    note(&format!("error: {message}"));
}

/// On standard error, if that is a terminal.
pub fn download_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {bytes}/{total_bytes}, {eta} left");
    ProgressBar::no_length()
        .with_style(style.expect("a valid template"))
        .with_finish(ProgressFinish::AndClear)
}

/// Shows what takes long on standard error, if that is a terminal.
pub struct Waiting(ProgressBar);

impl Waiting {
    pub fn new() -> Self {
        Self(ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear))
    }

    /// Waits for `work`, showing the plugins that compile and the notices that come meanwhile.
    pub async fn on<T>(
        &self,
        dispatcher: Option<&Arc<Dispatcher>>,
        mut notices: Option<mpsc::Receiver<Notice>>,
        work: impl Future<Output = T>,
    ) -> T {
        let mut work = std::pin::pin!(work);
        let mut ticks = tokio::time::interval_at(
            tokio::time::Instant::now() + Duration::from_millis(300),
            Duration::from_millis(100),
        );
        let outcome = loop {
            tokio::select! {
                outcome = &mut work => break outcome,
                Some(notice) = async { notices.as_mut()?.recv().await } => self.show(notice),
                _ = ticks.tick() => {
                    let pending = dispatcher.map(|dispatcher| dispatcher.registry.now().pending.join(", "));
                    match pending {
                        _ if self.0.length().is_some() => self.0.tick(),
                        Some(names) if !names.is_empty() => self.0.set_message(format!("compiling {names}, once")),
                        Some(_) => self.0.set_message("working"),
                        None => self.0.set_message("compiling, once"),
                    }
                    self.0.tick();
                }
            }
        };
        while let Some(Ok(notice)) = notices.as_mut().map(mpsc::Receiver::try_recv) {
            self.show(notice);
        }
        self.0.finish_and_clear();
        outcome
    }

    fn show(&self, notice: Notice) {
        match notice {
            Notice::Progress {
                done,
                total,
                message,
            } => {
                if let (Some(total), Ok(style)) = (
                    total,
                    ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}"),
                ) {
                    self.0.set_style(style);
                    self.0.set_length(total as u64);
                    self.0.set_position(done as u64);
                }
                self.0
                    .set_message(text::one_line(&message.unwrap_or_default()));
            }
            Notice::Log {
                level: Level::Debug,
                ..
            } => {}
            Notice::Log {
                plugin,
                level,
                message,
            } => {
                self.0.suspend(|| {
                    note(&format!(
                        "{plugin}: {}: {}",
                        level_name(level),
                        text::one_line(&message)
                    ))
                });
            }
        }
    }
}
