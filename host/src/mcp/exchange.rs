//! Carries one request to its end in either era: gets roots and answers, and passes on progress and logs.

use super::{STATELESS, compat, http::LogStream, rounds::Round, session::Session};
use crate::{
    config::Ask,
    invoke::{Caller, Failure, Reply},
    messages::{LEVELS, Notice, Question, level_name},
    scope::Roots,
    wit::Error,
};
use futures::FutureExt;
use rmcp::{
    ErrorData, RoleServer,
    model::{InputRequiredResult, ProgressToken},
    service::RequestContext,
};
use serde_json::{Value, json};
use std::{
    panic::AssertUnwindSafe,
    pin::pin,
    sync::{Arc, atomic::Ordering},
};
use tokio::sync::mpsc;

const MAX_ROUNDS: usize = 16;

pub struct Exchange<'a> {
    session: &'a Arc<Session>,
    context: &'a RequestContext<RoleServer>,
    version: String,
    caller: Caller,
    notices: mpsc::Receiver<Notice>,
    progress_token: Option<ProgressToken>,
    /// Progress must grow, across replays too.
    last_progress: f64,
}

pub enum Outcome {
    Done(Reply),
    Ask(InputRequiredResult),
}

impl<'a> Exchange<'a> {
    pub fn new(session: &'a Arc<Session>, context: &'a RequestContext<RoleServer>) -> Self {
        let version = context
            .protocol_version()
            .map(|version| version.to_string())
            .unwrap_or_default();
        let offers = context.client_capabilities().unwrap_or_default();
        let forms = offers
            .elicitation
            .is_some_and(|modes| modes.form.is_some() || modes.url.is_none());
        let declared = [
            (Ask::Elicitation, forms),
            (Ask::Sampling, offers.sampling.is_some()),
            (Ask::Roots, offers.roots.is_some()),
        ];
        let roots = match (offers.roots, session.roots.borrow().clone()) {
            (None, _) => Roots::Any,
            (Some(_), Roots::Any) => Roots::Unknown,
            (Some(_), seen) => seen,
        };
        let (sender, notices) = mpsc::channel(256);
        let over_http = context.extensions.get::<http::request::Parts>();
        let caller = Caller {
            token: over_http
                .and_then(|head| head.extensions.get())
                .or(session.token.as_ref())
                .cloned(),
            client: session.link.client.clone(),
            address: over_http.and_then(super::http::address_of),
            roots,
            declared: declared
                .into_iter()
                .filter_map(|(ask, declared)| declared.then_some(ask))
                .collect(),
            answers: Arc::default(),
            notices: Some(sender),
        };
        let progress_token = context.meta.get_progress_token();
        Self {
            session,
            context,
            version,
            caller,
            notices,
            progress_token,
            last_progress: f64::NEG_INFINITY,
        }
    }

    pub fn is_stateless(&self) -> bool {
        self.version.as_str() >= STATELESS
    }

    pub async fn instructions(self) -> String {
        self.session.dispatcher.instructions(&self.caller).await
    }

    /// For a list, which in 2026-07-28 can neither ask for roots nor vary by connection.
    pub async fn list<R: Future<Output = Reply>>(mut self, request: impl Fn(Caller) -> R) -> Reply {
        if self.is_stateless() && self.caller.roots != Roots::Any {
            self.caller.roots =
                Roots::Unanswered("a list cannot ask this client for its roots".into());
        }
        self.converse(request).await
    }

    /// For another request that cannot ask in 2026-07-28. It uses the roots last seen.
    pub async fn single<R: Future<Output = Reply>>(
        mut self,
        request: impl Fn(Caller) -> R,
    ) -> Reply {
        if self.is_stateless() && self.caller.roots == Roots::Unknown {
            self.caller.roots = Roots::Unanswered("the client has not named its roots yet".into());
        }
        self.converse(request).await
    }

    /// For `tools/call`, `resources/read` and `prompts/get`.
    pub async fn rounds<R: Future<Output = Reply>>(
        mut self,
        mut round: Round<'_>,
        request: impl Fn(Caller) -> R,
    ) -> Result<Outcome, ErrorData> {
        if !self.is_stateless() {
            return Ok(Outcome::Done(self.converse(request).await));
        }
        let progress = round.resume(self.session)?;
        if self.caller.roots != Roots::Any {
            self.caller.roots = match progress.answers.get(&Question::roots().key) {
                Some(Ok(answer)) => Roots::from_answer(answer),
                Some(Err(why)) => Roots::Unanswered(why.as_str().into()),
                None => Roots::Unknown,
            };
            if self.caller.roots != Roots::Unknown {
                self.session.see_roots(&self.caller.roots);
            }
        }
        self.caller.answers = Arc::new(progress.answers.clone());
        let questions = match self.attempt(request(self.caller.clone())).await {
            Err(Failure::NeedsRoots) => vec![Question::roots()],
            Err(Failure::Questions(questions)) if progress.rounds < MAX_ROUNDS => questions,
            reply => return Ok(Outcome::Done(reply)),
        };
        round
            .ask(self.session, progress, &questions)
            .map(Outcome::Ask)
    }

    /// Asks a client that has a session, and replays the request with its answers.
    async fn converse<R: Future<Output = Reply>>(
        &mut self,
        request: impl Fn(Caller) -> R,
    ) -> Reply {
        let (session, context) = (self.session, self.context);
        for round in 0.. {
            match self.attempt(request(self.caller.clone())).await {
                Err(Failure::NeedsRoots) if round < MAX_ROUNDS => {
                    let roots = context
                        .ct
                        .run_until_cancelled(Box::pin(session.ask_roots(&context.peer)))
                        .await;
                    self.caller.roots = roots.ok_or_else(cancelled)?;
                }
                Err(Failure::Questions(questions)) if round < MAX_ROUNDS => {
                    for mut question in questions {
                        compat::fit(&mut question.params, &self.version);
                        let answer = context
                            .ct
                            .run_until_cancelled(Box::pin(session.ask(&context.peer, &question)))
                            .await;
                        Arc::make_mut(&mut self.caller.answers)
                            .insert(question.key, answer.ok_or_else(cancelled)?);
                    }
                    // The roots may have changed while a person was answering.
                    if self.caller.roots != Roots::Any {
                        self.caller.roots = session.roots.borrow().clone();
                    }
                }
                // Only 2026-07-28 has an error for this. Before it, the model reads the reason.
                Err(Failure::Lacks(_, why)) if !self.is_stateless() => {
                    return Err(Error::Unsupported(why).into());
                }
                mut reply => {
                    reply
                        .iter_mut()
                        .for_each(|result| compat::fit(result, &self.version));
                    return reply;
                }
            }
        }
        unreachable!("the rounds do not end")
    }

    /// Runs the request once. Its notices go out before its result.
    async fn attempt(&mut self, request: impl Future<Output = Reply>) -> Reply {
        let (mut request, context) = (pin!(AssertUnwindSafe(request).catch_unwind()), self.context);
        let reply = loop {
            tokio::select! {
                biased;
                reply = &mut request => break reply,
                () = context.ct.cancelled() => return Err(cancelled()),
                Some(notice) = self.notices.recv() => self.send(notice).await,
            }
        };
        while let Ok(notice) = self.notices.try_recv() {
            self.send(notice).await;
        }
        reply.unwrap_or_else(|_| {
            Err(Error::Other("the host failed on this request. Its log has more.".into()).into())
        })
    }

    async fn send(&mut self, notice: Notice) {
        let peer = &self.context.peer;
        match notice {
            Notice::Progress {
                done,
                total,
                message,
            } if self.progress_token.is_some() && done > self.last_progress => {
                self.last_progress = done;
                let params = json!({"progressToken": self.progress_token, "progress": done, "total": total, "message": message});
                if let Ok(params) = serde_json::from_value(params) {
                    Box::pin(peer.notify_progress(params)).await.ok();
                }
            }
            Notice::Log {
                plugin,
                level,
                message,
            } if self
                .log_level()
                .is_some_and(|least| level as usize >= least) =>
            {
                let params = json!({"level": level_name(level), "logger": plugin, "data": message});
                if let Some(log_stream) = LogStream::of(self.context) {
                    log_stream.log(params).await;
                } else if let Ok(params) = serde_json::from_value(params) {
                    Box::pin(peer.notify_logging_message(params)).await.ok();
                }
            }
            _ => {}
        }
    }

    fn log_level(&self) -> Option<usize> {
        match self.is_stateless() {
            true => severity(&json!(self.context.meta.log_level()?)),
            false => Some(self.session.log_level.load(Ordering::Relaxed)),
        }
    }
}

/// A level's place in `LEVELS`.
pub fn severity(level: &Value) -> Option<usize> {
    LEVELS.iter().position(|name| level == name)
}

/// Nobody reads this: rmcp drops the answer to a cancelled request.
fn cancelled() -> Failure {
    Error::Other("the request was cancelled".into()).into()
}
