//! Discards what is left of a request's body before its answer is sent.
//!
//! A request can be refused before its body is read. Closing the connection then would reset it, and a client that is
//! still sending would get a broken pipe instead of the refusal, such as the 401 that has it refresh its token.

use axum::{body::Body, extract::Request, middleware::Next, response::Response};
use futures::{StreamExt, TryStreamExt, future, stream};
use http::{HeaderValue, header};
use parking_lot::Mutex;
use std::{sync::Arc, time::Duration};

/// After this long the answer is sent all the same, and the connection is closed.
const DISCARD_TIME: Duration = Duration::from_secs(5);

pub(super) async fn discard(request: Request, next: Next) -> Response {
    let (head, body) = request.into_parts();
    let chunks = Arc::new(Mutex::new(body.into_data_stream().fuse()));
    let unread = || {
        let chunks = chunks.clone();
        stream::poll_fn(move |context| chunks.lock().poll_next_unpin(context))
    };
    let request = Request::from_parts(head, Body::from_stream(unread()));
    let mut response = next.run(request).await;
    let discarded = unread().try_for_each(|_| future::ok(()));
    if !matches!(
        tokio::time::timeout(DISCARD_TIME, discarded).await,
        Ok(Ok(()))
    ) {
        let close = HeaderValue::from_static("close");
        response.headers_mut().insert(header::CONNECTION, close);
    }
    response
}
