//! MCP over standard input and output. Nothing else is ever written to standard output.

mod batches;
mod lines;

use super::{handler::Handler, session::Session, wire};
use crate::{
    dispatch::Dispatcher,
    messages::{Backlog, Unsent},
};
use batches::Batches;
use lines::{Line, Lines, Output};
use rmcp::{
    RoleServer, ServiceExt,
    model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage},
    transport::Transport,
};
use serde_json::Value;
use std::{collections::HashSet, io, sync::Arc, time::Duration};
use tokio::{io::AsyncWriteExt, sync::mpsc, sync::watch};
use tokio_util::sync::CancellationToken;

const MAX_OPEN_REQUESTS: usize = 10_000;
/// How long requests that are under way at the end of input get, once the plugins have loaded.
const GRACE: Duration = Duration::from_secs(2);

/// The ids of the requests that have yet to be answered, as JSON.
type Open = watch::Sender<HashSet<String>>;

pub async fn serve(dispatcher: Arc<Dispatcher>) {
    let (input, output) = crate::platform::standard_streams();
    let session = Session::new(
        dispatcher.clone(),
        None,
        super::session::Link::new(true, None),
        CancellationToken::new(),
    );
    let (open, (outbox, outgoing), (inbox, incoming)) =
        (Open::default(), mpsc::channel(64), mpsc::channel(64));
    let backlog = &dispatcher.registry.runtime.services.backlog;
    let batches = Batches::default();
    let mut writer = tokio::spawn(write(outgoing, output));
    let stdio = Stdio {
        incoming,
        outbox: outbox.clone(),
        backlog: backlog.clone(),
        open: open.clone(),
        batches: batches.clone(),
    };
    let handler = Handler(session.clone());
    let server = tokio::spawn(async move {
        match handler.serve(stdio).await {
            Ok(service) => drop(service.waiting().await),
            Err(error) => tracing::error!("the connection failed: {error}"),
        }
    });
    // `inbox` outlives the reader, so that rmcp does not begin its own, longer wait at the end of input.
    let reader = Reader {
        session: session.clone(),
        inbox: inbox.clone(),
        outbox: outbox.clone(),
        backlog: backlog.clone(),
        open: open.clone(),
        batches,
    };
    let finish = async {
        tokio::spawn(reader.read(Lines::new(input))).await.ok();
        session.closing.cancel();
        let late = async {
            dispatcher.registry.to_list().await;
            tokio::time::sleep(GRACE).await;
        };
        let mut open = open.subscribe();
        tokio::select! {
            _ = open.wait_for(HashSet::is_empty) => {}
            () = late => {}
        }
    };
    tokio::select! {
        () = finish => {}
        _ = &mut writer => return,
        _ = server => {}
    }
    let flushed = async {
        outbox.send(backlog.add(vec![])).await.ok();
        writer.await
    };
    tokio::time::timeout(GRACE, flushed).await.ok();
}

/// Writes whole messages, until an empty one or an error.
async fn write(mut outgoing: mpsc::Receiver<Unsent>, mut output: Output) -> io::Result<()> {
    while let Some(message) = outgoing
        .recv()
        .await
        .filter(|message| !message.bytes.is_empty())
    {
        output.write_all(&message.bytes).await?;
        output.flush().await?;
    }
    Ok(())
}

fn line(message: &impl serde::Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(line)
}

struct Reader {
    session: Arc<Session>,
    inbox: mpsc::Sender<ClientJsonRpcMessage>,
    outbox: mpsc::Sender<Unsent>,
    backlog: Backlog,
    open: Open,
    batches: Batches,
}

impl Reader {
    async fn read(self, mut lines: Lines) {
        let mut started = false;
        loop {
            let limits = self.session.dispatcher.registry.limits();
            let parsed = match lines.next(limits.message_size as usize).await {
                None => return,
                Some(Line::Whole(bytes)) if bytes.trim_ascii().is_empty() => continue,
                Some(Line::Whole(bytes)) => wire::parse(&bytes, &limits),
                Some(Line::TooLong { head, tail }) => Err(wire::too_large(&head, &tail, &limits)),
            };
            // rmcp gives up on a connection that opens with an answer.
            started |= parsed
                .as_ref()
                .is_ok_and(|message| message["method"].is_string());
            let passed = match parsed {
                Ok(Value::Array(batch)) => self.pass_on_batch(batch).await,
                Ok(message)
                    if started || message.get("result").or(message.get("error")).is_none() =>
                {
                    self.pass_on(message).await
                }
                Ok(_) => Ok(()),
                Err(refusal) => Err(refusal),
            };
            if let Err(mut refusal) = passed {
                wire::fit_error(&mut refusal, &self.session.version());
                self.send(line(&refusal).ok()).await;
            }
        }
    }

    async fn send(&self, line: Option<Vec<u8>>) {
        if let Some(line) = line {
            self.outbox.send(self.backlog.add(line)).await.ok();
        }
    }

    async fn pass_on_batch(&self, batch: Vec<Value>) -> Result<(), Value> {
        let (mut valid, mut waiting, mut refusals) = (vec![], HashSet::new(), vec![]);
        for message in wire::unbatch(batch, &self.session.version())? {
            match wire::typed(&message) {
                Ok(typed) => {
                    waiting.extend(
                        matches!(typed, JsonRpcMessage::Request(_))
                            .then(|| message["id"].to_string()),
                    );
                    valid.push(message);
                }
                Err(refusal) => refusals.extend(line(&refusal)),
            }
        }
        self.send(self.batches.open(waiting, refusals)).await;
        for message in valid {
            if let Err(refusal) = self.pass_on(message).await {
                self.send(
                    self.batches
                        .finish_request(&refusal["id"].to_string(), line(&refusal).ok()),
                )
                .await;
            }
        }
        Ok(())
    }

    async fn pass_on(&self, message: Value) -> Result<(), Value> {
        let id = message["id"].clone();
        self.session.observe(&message);
        let listens = message["method"] == "subscriptions/listen";
        if message["method"] == "notifications/cancelled" {
            let cancelled = message["params"]["requestId"].to_string();
            self.send(self.batches.finish_request(&cancelled, None))
                .await;
            self.open.send_if_modified(|open| open.remove(&cancelled));
        }
        let message = wire::typed(&message)?;
        if let JsonRpcMessage::Request(_) = message {
            if self.open.borrow().len() >= MAX_OPEN_REQUESTS {
                let why = format!("{MAX_OPEN_REQUESTS} requests are already waiting for an answer");
                return Err(wire::error(id, wire::INVALID_REQUEST, &why));
            }
            self.open
                .send_if_modified(|open| open.insert(id.to_string()));
            // This starts the indexing, for clients that never initialize too.
            let subscription = self.session.subscription();
            // rmcp acknowledges a subscription before the handler hears of it.
            if listens {
                subscription.armed().await;
            }
        }
        self.inbox.send(message).await.ok();
        Ok(())
    }
}

struct Stdio {
    incoming: mpsc::Receiver<ClientJsonRpcMessage>,
    outbox: mpsc::Sender<Unsent>,
    backlog: Backlog,
    open: Open,
    batches: Batches,
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let (outbox, open) = (self.outbox.clone(), self.open.clone());
        let answered = match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        let answered = answered.and_then(|id| serde_json::to_string(id).ok());
        let due = line(&message).map(|line| match &answered {
            Some(id) => self.batches.finish_request(id, Some(line)),
            None => Some(line),
        });
        let unsent = due.map(|line| line.map(|line| self.backlog.add(line)));
        async move {
            if let Some(unsent) = unsent? {
                outbox
                    .send(unsent)
                    .await
                    .map_err(|_| io::ErrorKind::BrokenPipe)?;
            }
            if let Some(id) = answered {
                open.send_if_modified(|open| open.remove(&id));
            }
            Ok(())
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
