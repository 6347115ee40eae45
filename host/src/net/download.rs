//! The one policy for retrying and resuming the host's own downloads.

use crate::text;
use anyhow::{Context, Result, ensure};
use backon::{BackoffBuilder, ExponentialBuilder};
use http::{HeaderValue, StatusCode, header};
use indicatif::ProgressBar;
use reqwest::{RequestBuilder, Response};
use std::{io::Write, time::Duration};
use tokio::time::sleep;

const RETRIES: usize = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// A server that asks for a longer wait than this is not asked again.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// A download that got this much further before it was cut has all its retries again.
const HEADWAY: u64 = 1 << 20;

fn pauses() -> impl Iterator<Item = Duration> {
    ExponentialBuilder::new()
        .with_min_delay(FIRST_PAUSE)
        .with_max_times(RETRIES)
        .build()
}

fn copy(request: &RequestBuilder) -> Result<RequestBuilder> {
    request.try_clone().context("the request is not valid")
}

/// `Retry-After` has either seconds or a time.
pub fn asked_pause(headers: &http::HeaderMap) -> Option<Duration> {
    let asked = headers.get(header::RETRY_AFTER)?.to_str().ok()?;
    let until = || {
        let time = jiff::fmt::rfc2822::DateTimeParser::new()
            .parse_timestamp(asked)
            .ok()?;
        time.duration_since(jiff::Timestamp::now()).try_into().ok()
    };
    asked.parse().ok().map(Duration::from_secs).or_else(until)
}

/// Asks again while the server is busy, or drops the connection. Any other answer is given as it is.
pub async fn send(request: &RequestBuilder) -> Result<Response> {
    let mut pauses = pauses();
    loop {
        let pause = match (copy(request)?.send().await, pauses.next()) {
            (Ok(response), pause)
                if matches!(response.status().as_u16(), 408 | 429 | 500 | 502..=504) =>
            {
                let (host, asked) = (
                    response.url().authority(),
                    asked_pause(response.headers()).unwrap_or_default(),
                );
                let busy = format!("{host} answers {}", response.status());
                ensure!(
                    asked <= LONGEST_PAUSE,
                    "{busy}, and asks to wait {} s",
                    asked.as_secs()
                );
                pause
                    .with_context(|| {
                        format!("{busy}, also after {RETRIES} retries. Try again later")
                    })?
                    .max(asked)
            }
            (Err(error), Some(pause))
                if error.is_request() && !error.is_connect() && !error.is_timeout() =>
            {
                pause
            }
            (answer, _) => return Ok(answer?),
        };
        sleep(pause).await;
    }
}

/// What tells one version of a file from another.
fn version(response: &Response) -> [Option<HeaderValue>; 2] {
    [header::ETAG, header::LAST_MODIFIED].map(|name| response.headers().get(name).cloned())
}

/// The offset in the file at which the body starts.
fn start_of(response: &Response) -> Option<u64> {
    if response.status() != StatusCode::PARTIAL_CONTENT {
        return Some(0);
    }
    let range = response
        .headers()
        .get(header::CONTENT_RANGE)?
        .to_str()
        .ok()?;
    range
        .strip_prefix("bytes ")?
        .split_once('-')?
        .0
        .parse()
        .ok()
}

/// Copies the body of `response`, which `request` gave, and gives its length. It is at most `limit` bytes.
/// If it is cut off, the rest is asked for.
pub async fn save(
    answer: (&RequestBuilder, Response),
    limit: u64,
    to: impl Write,
    bar: &ProgressBar,
) -> Result<u64> {
    save_rest(answer, 0, limit, to, bar).await
}

/// Asks for what follows the first `length` bytes.
pub async fn send_for_rest(request: &RequestBuilder, length: u64) -> Result<Response> {
    match length {
        0 => send(request).await,
        _ => send(&copy(request)?.header(header::RANGE, format!("bytes={length}-"))).await,
    }
}

/// The same as [`save`], where `to` already has the first `length` bytes. They count in the result.
pub async fn save_rest(
    (request, response): (&RequestBuilder, Response),
    mut length: u64,
    limit: u64,
    mut to: impl Write,
    bar: &ProgressBar,
) -> Result<u64> {
    let mut response = response.error_for_status()?;
    let (first, mut waits) = (version(&response), pauses());
    loop {
        let (before, start) = (length, start_of(&response).filter(|start| *start <= length));
        // A server that takes no ranges starts over.
        let mut repeated =
            length - start.context("the server gave another part than was asked for")?;
        let cut = loop {
            let bytes = match response.chunk().await {
                Ok(Some(bytes)) => bytes,
                Ok(None) => return Ok(length),
                Err(error) => break error,
            };
            let new = &bytes[repeated.min(bytes.len() as u64) as usize..];
            repeated -= (bytes.len() - new.len()) as u64;
            length += new.len() as u64;
            fits(length, limit)?;
            to.write_all(new)?;
            bar.inc(new.len() as u64);
        };
        if length - before >= HEADWAY {
            waits = pauses();
        }
        let mut cause = anyhow::Error::from(cut);
        response = loop {
            let Some(pause) = waits.next() else {
                return Err(cause.context(format!("it was cut off after {}", text::size(length))));
            };
            sleep(pause).await;
            // The network may be down for a moment.
            match send_for_rest(request, length).await {
                Err(error) if error.is::<reqwest::Error>() => cause = error,
                answer => break answer?.error_for_status()?,
            }
        };
        ensure!(
            version(&response) == first,
            "the file changed while it was downloaded. Try again"
        );
    }
}

pub fn fits(length: u64, limit: u64) -> Result<()> {
    ensure!(length <= limit, "it is larger than {}", text::size(limit));
    Ok(())
}

/// The body of a successful answer, of at most 4 MiB.
pub async fn small_body(answer: (&RequestBuilder, Response)) -> Result<Vec<u8>> {
    let mut bytes = vec![];
    save(answer, 4 << 20, &mut bytes, &ProgressBar::hidden()).await?;
    Ok(bytes)
}
