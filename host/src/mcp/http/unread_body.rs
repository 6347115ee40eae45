//! Discards what is left of a request's body before its answer is sent.
//!
//! A request can be refused before its body is read. Closing the connection then would reset it, and a client that is
//! still sending would get a broken pipe instead of the refusal, such as the 401 that has it refresh its token.

use axum::{body::Body, extract::Request, middleware::Next, response::Response};
use futures::{StreamExt, TryStreamExt, future, stream};
use http::{HeaderValue, StatusCode, header};
use parking_lot::Mutex;
use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};
use tokio::time::timeout;

/// After this long the answer is sent all the same, and the connection is closed.
const DISCARD_TIME: Duration = Duration::from_secs(5);

pub(super) async fn discard(request: Request, next: Next) -> Response {
    let (head, body) = request.into_parts();
    // Such a client sends its body only once that is read.
    let is_held_back = Arc::new(AtomicBool::new(head.headers.contains_key(header::EXPECT)));
    let chunks = Arc::new(Mutex::new(body.into_data_stream().fuse()));
    let unread = || {
        let (chunks, is_held_back) = (chunks.clone(), is_held_back.clone());
        stream::poll_fn(move |context| {
            is_held_back.store(false, Ordering::Relaxed);
            chunks.lock().poll_next_unpin(context)
        })
    };
    let request = Request::from_parts(head, Body::from_stream(unread()));
    let mut response = next.run(request).await;
    let is_coming =
        !is_held_back.load(Ordering::Relaxed) && response.status() != StatusCode::REQUEST_TIMEOUT;
    let discarded = unread().try_for_each(|_| future::ok(()));
    if !(is_coming && matches!(timeout(DISCARD_TIME, discarded).await, Ok(Ok(())))) {
        let close = HeaderValue::from_static("close");
        response.headers_mut().insert(header::CONNECTION, close);
    }
    response
}
