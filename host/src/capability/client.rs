//! The `client` import: questions, progress and logs, the same for every protocol version.

use super::Imports;
use crate::{
    config::Ask,
    messages::{Answers, List, Notice, Question},
    text,
    wit::{
        self, Error,
        client::{Host, Level},
    },
};
use parking_lot::Mutex;
use std::{sync::Arc, time::Instant};
use tokio::sync::mpsc;
use wasmtime::{Result, bail};

const MAX_QUESTIONS: usize = 16;
const MAX_MESSAGE: usize = 8192;

/// A run's line to the client.
#[derive(Clone, Default)]
pub struct Link {
    /// The kinds of question that can be answered in this call.
    pub declared: Vec<Ask>,
    pub answers: Arc<Answers>,
    pub notices: Option<mpsc::Sender<Notice>>,
    /// Shared by all of a plugin's calls.
    pub budgets: Arc<Budgets>,
}

#[derive(Default)]
pub struct Budgets {
    logs: Mutex<Budget>,
    progress: Mutex<Budget>,
}

/// A leaky bucket that holds one second's worth.
#[derive(Default)]
struct Budget {
    spent: f64,
    at: Option<Instant>,
    refused: bool,
}

impl Budget {
    fn spend(&mut self, rate: usize) -> bool {
        let (now, rate) = (Instant::now(), rate as f64);
        let elapsed = self
            .at
            .replace(now)
            .map_or(0.0, |then| (now - then).as_secs_f64());
        self.spent = (self.spent - elapsed * rate).max(0.0);
        self.refused &= self.spent > 0.0;
        let allowed = self.spent + 1.0 <= rate;
        self.spent += f64::from(allowed);
        allowed
    }
}

impl Link {
    /// Drops the notice if the client is not keeping up.
    pub fn notify(&self, notice: Notice) {
        if let Some(notices) = &self.notices {
            notices.try_send(notice).ok();
        }
    }
}

impl Imports {
    fn for_client(&self, mut message: String) -> String {
        self.call.scope.effective().redact(&mut message);
        text::clip(&message, MAX_MESSAGE).into()
    }

    fn vet(&self, questions: Vec<wit::client::Question>) -> Result<Vec<Question>, Error> {
        let call = &self.call;
        if questions.len() > MAX_QUESTIONS {
            return Err(Error::TooLarge(format!(
                "at most {MAX_QUESTIONS} questions go at once"
            )));
        }
        if call.run.facts().has_effects {
            return Err(Error::Other(
                "the plugin asked a question after it changed something, and the answer would run \
                 that change again. It must ask first and write after."
                    .into(),
            ));
        }
        let vet = |question| {
            let question = Question::new(question, &call.scope, &call.limits)?;
            if !call.client.declared.contains(&question.kind) {
                call.run.facts().lacked = Some(question.kind);
                let kind = question.kind.name();
                return Err(Error::Unsupported(format!(
                    "this needs a client that supports {kind}"
                )));
            }
            Ok(question)
        };
        questions.into_iter().map(vet).collect()
    }

    pub(super) fn report_progress(&self, done: f64, total: Option<f64>, message: Option<String>) {
        let call = &self.call;
        call.run.facts().last_progress = Some(Instant::now());
        let budget = &call.client.budgets.progress;
        if done.is_finite() && budget.lock().spend(call.limits.log_rate) {
            let message = message.map(|message| self.for_client(message));
            let total = total.filter(|total| total.is_finite());
            call.client.notify(Notice::Progress {
                done,
                total,
                message,
            });
        }
    }
}

impl Host for Imports {
    fn supports(&mut self, kind: String) -> Result<bool> {
        let call = &self.call;
        Ok(Ask::named(&kind)
            .is_some_and(|ask| call.scope.ask(ask).is_ok() && call.client.declared.contains(&ask)))
    }

    fn ask(&mut self, questions: Vec<wit::client::Question>) -> Result<Result<Vec<String>, Error>> {
        let mut questions = match self.vet(questions) {
            Ok(questions) => questions,
            Err(error) => return self.answer(Err(error)),
        };
        let answers = &self.call.client.answers;
        if questions
            .iter()
            .all(|question| answers.contains_key(&question.key))
        {
            return Ok(questions
                .iter()
                .map(|question| question.check(&answers[&question.key]))
                .collect());
        }
        questions.retain(|question| !answers.contains_key(&question.key));
        self.call.run.facts().questions = questions;
        bail!("the run ends here, and is replayed with the answers")
    }

    fn progress(&mut self, done: f64, total: Option<f64>, message: Option<String>) -> Result<()> {
        self.report_progress(done, total, message);
        Ok(())
    }

    fn log(&mut self, level: Level, message: String) -> Result<()> {
        let (call, rate) = (&self.call, self.call.limits.log_rate);
        let mut budget = call.client.budgets.logs.lock();
        let (level, message) = if budget.spend(rate) {
            (level, self.for_client(message))
        } else if !std::mem::replace(&mut budget.refused, true) {
            (
                Level::Warning,
                format!("logs past {rate} a second are dropped (limits.log_rate)"),
            )
        } else {
            return Ok(());
        };
        let plugin = call.scope.effective().name.clone();
        tracing::debug!("{plugin}: {}", text::one_line(&message));
        call.client.notify(Notice::Log {
            plugin,
            level,
            message,
        });
        Ok(())
    }

    fn list_changed(&mut self, kind: String) -> Result<()> {
        let list = match kind.as_str() {
            "tools" => List::Tools,
            "resources" => List::Resources,
            "prompts" => List::Prompts,
            _ => return Ok(()),
        };
        let changed = &mut self.call.run.facts().changed_lists;
        if !changed.contains(&list) {
            changed.push(list);
        }
        Ok(())
    }
}
