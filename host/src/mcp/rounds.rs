//! The rounds of a 2026-07-28 request. What earlier rounds learnt travels with the client, signed,
//! so any replica can take the next one.

use super::session::Session;
use crate::{
    messages::{Answers, Question},
    text,
};
use rmcp::{
    ErrorData,
    model::{InputRequiredResult, InputResponses, SealOptions},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::time::Duration;

/// Even a question that needs no person leaves this long for the retry.
const LEAST_TIME: Duration = Duration::from_secs(30);

/// A request that may take several rounds.
pub struct Round<'a> {
    /// The method, the tool, prompt or URI, and the arguments. State is good for these alone.
    pub request: (&'a str, &'a str, &'a Value),
    pub state: Option<String>,
    pub responses: Option<InputResponses>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    pub answers: Answers,
    pub rounds: usize,
    asked: Vec<String>,
}

impl Round<'_> {
    fn binding(&self, session: &Session) -> String {
        let (method, name, mut arguments) =
            (self.request.0, self.request.1, self.request.2.clone());
        arguments.sort_all_objects();
        text::key((
            session.token.as_ref().map(|token| &token.key),
            method,
            name,
            arguments.to_string(),
        ))
    }

    /// The answers so far. Only answers to what was asked count.
    pub fn resume(&mut self, session: &Session) -> Result<Progress, ErrorData> {
        let Some(state) = &self.state else {
            return Ok(Progress::default());
        };
        let binding = self.binding(session);
        let opened = session.codec().open_json_with(state, binding.as_bytes());
        let mut progress: Progress = opened.map_err(|_| {
            let why = "the requestState has expired, was changed, or is for another request or \
                       token. Start the request again.";
            session.deny(why);
            ErrorData::invalid_params(why, None)
        })?;
        let mut responses = self.responses.take().unwrap_or_default();
        for key in std::mem::take(&mut progress.asked) {
            if let Some(answer) = responses.remove(&key) {
                progress.answers.insert(key, Ok(answer));
            } else if key == Question::roots().key {
                progress
                    .answers
                    .insert(key, Err("the client did not answer roots/list".into()));
            }
        }
        Ok(progress)
    }

    pub fn ask(
        &self,
        session: &Session,
        mut progress: Progress,
        questions: &[Question],
    ) -> Result<InputRequiredResult, ErrorData> {
        let unsendable = |error: &dyn std::fmt::Display| {
            ErrorData::internal_error(
                format!("the plugin's question is not one that MCP allows: {error}"),
                None,
            )
        };
        let request = |question: &Question| {
            let request = serde_json::from_value(
                json!({"method": question.method(), "params": question.params}),
            );
            Ok((
                question.key.clone(),
                request.map_err(|error| unsendable(&error))?,
            ))
        };
        let requests = questions
            .iter()
            .map(request)
            .collect::<Result<_, ErrorData>>()?;
        progress.rounds += 1;
        progress.asked = questions
            .iter()
            .map(|question| question.key.clone())
            .collect();
        let time = |question: &Question| match question.kind {
            crate::config::Ask::Roots => LEAST_TIME,
            _ => question.time,
        };
        let binding = self.binding(session);
        let options = SealOptions::new().associated_data(binding.as_bytes());
        let options = options.ttl(questions.iter().map(time).max().unwrap_or(LEAST_TIME));
        let state = session
            .codec()
            .seal_json_with(&progress, &options)
            .map_err(|error| unsendable(&error))?;
        Ok(InputRequiredResult::new(Some(requests), Some(state)))
    }
}
