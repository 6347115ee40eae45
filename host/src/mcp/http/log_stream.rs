//! Puts a request's log messages on its own stream. In a session, rmcp would send them on the `GET`
//! stream, which a client need not open, and which the result can overtake.

use axum::body::Body;
use bytes::Bytes;
use futures::{StreamExt, stream};
use http::request::Parts;
use rmcp::{RoleServer, service::RequestContext};
use serde_json::{Value, json};
use std::task::Poll;
use tokio::sync::mpsc;

#[derive(Clone)]
pub struct LogStream(mpsc::Sender<Bytes>);

impl LogStream {
    /// Gives the request a log stream. The function adds what it sends to the response's events.
    pub(super) fn attach(head: &mut Parts) -> impl FnOnce(Body) -> Body + use<> {
        let (sender, mut asides) = mpsc::channel(16);
        head.extensions.insert(Self(sender));
        |body: Body| {
            let mut events = body.into_data_stream();
            Body::from_stream(stream::poll_fn(move |task| match asides.poll_recv(task) {
                Poll::Ready(Some(event)) => Poll::Ready(Some(Ok(event))),
                _ => events.poll_next_unpin(task),
            }))
        }
    }

    pub fn of(context: &RequestContext<RoleServer>) -> Option<&Self> {
        context.extensions.get::<Parts>()?.extensions.get()
    }

    pub async fn log(&self, params: Value) {
        let message =
            json!({"jsonrpc": "2.0", "method": "notifications/message", "params": params});
        self.0
            .send(format!("data: {message}\n\n").into())
            .await
            .ok();
    }
}
