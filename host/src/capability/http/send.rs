//! Sends one request to an origin that was allowed, within the limits on size and time.

use super::{Driver, Sent, address};
use crate::{capability::Call, net, wit::Error};
use bytes::Bytes;
use futures::StreamExt;
use http_body_util::{BodyExt, BodyStream, StreamBody};
use hyper::body::Body;
use hyper_util::rt::TokioIo;
use std::{
    io,
    sync::{Arc, LazyLock},
    time::Duration,
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
    sync::OwnedSemaphorePermit,
    time::{Instant, timeout_at},
};
use tokio_rustls::{TlsConnector, rustls};
use tokio_util::task::AbortOnDropHandle;
use url::{Host, Url};
use wasmtime_wasi_http::{Error as HttpError, RequestOptions, WasiBody};

static TLS: LazyLock<TlsConnector> = LazyLock::new(|| Arc::new(net::TLS.clone()).into());

pub async fn send(
    call: &Call,
    url: &Url,
    request: http::Request<WasiBody>,
    options: RequestOptions,
    permit: Arc<OwnedSemaphorePermit>,
) -> Sent {
    let deadline = Instant::now() + call.limits.http_time;
    let name = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let connecting = within(
        options.connect_timeout,
        deadline,
        HttpError::ConnectionTimeout,
        connect(call, url, name),
    );
    let stream = connecting.await??;
    let limit = call.limits.http_size;
    let (mut head, body) = request.into_parts();
    head.uri = head
        .uri
        .path_and_query()
        .map_or("/", |path| path.as_str())
        .parse()
        .unwrap_or_default();
    let body = match body.is_end_stream() {
        true => body,
        false => bounded(
            body,
            limit,
            (None, deadline),
            HttpError::HttpRequestBodySize,
        ),
    };
    let request = http::Request::from_parts(head, body);
    let answering = exchange(stream, request, permit);
    let (response, connection) = within(
        options.first_byte_timeout,
        deadline,
        HttpError::ConnectionReadTimeout,
        answering,
    )
    .await??;
    let body = |body: hyper::body::Incoming| {
        bounded(
            body.map_err(HttpError::from),
            limit,
            (options.between_bytes_timeout, deadline),
            HttpError::HttpResponseBodySize,
        )
    };
    Ok((response.map(body), connection))
}

/// Waits for as long as the plugin `wanted`, which ends in `late`, but never past the host's deadline.
async fn within<T>(
    wanted: Option<Duration>,
    deadline: Instant,
    late: HttpError,
    work: impl Future<Output = T>,
) -> Result<T, HttpError> {
    let (end, late) = match wanted.and_then(|wanted| Instant::now().checked_add(wanted)) {
        Some(end) if end < deadline => (end, late),
        _ => (deadline, HttpError::HttpResponseTimeout),
    };
    timeout_at(end, work).await.map_err(|_| late)
}

trait Connection: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Connection for T {}

async fn connect(call: &Call, url: &Url, name: &str) -> Result<Box<dyn Connection>, HttpError> {
    let stream = open_socket(call, url, name).await?;
    if url.scheme() != "https" {
        return Ok(Box::new(stream));
    }
    let server = rustls::pki_types::ServerName::try_from(name.to_string());
    let server = server.map_err(|_| HttpError::HttpRequestUriInvalid)?;
    let refused = |error: io::Error| match error.get_ref().and_then(|cause| cause.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(why)) => {
            super::refuse(
                call,
                Error::Denied(format!(
                    "the certificate of {name} is not accepted: {why}. Add its CA to the system's certificates, or name it in SSL_CERT_FILE"
                )),
            );
            HttpError::TlsCertificateError
        }
        _ => HttpError::TlsProtocolError,
    };
    Ok(Box::new(
        TLS.connect(server, stream).await.map_err(refused)?,
    ))
}

/// Connects to an address that was checked. Resolving the name again could give another.
async fn open_socket(call: &Call, url: &Url, name: &str) -> Result<TcpStream, HttpError> {
    let port = url
        .port_or_known_default()
        .ok_or(HttpError::HttpRequestUriInvalid)?;
    let host = url
        .host()
        .ok_or(HttpError::HttpRequestUriInvalid)?
        .to_owned();
    let named: Vec<Host> = (call.scope.effective().grants.origins.values().flatten())
        .filter_map(|origin| Url::parse(origin).ok())
        .filter(|origin| origin.port_or_known_default() == Some(port))
        .filter_map(|origin| Some(origin.host()?.to_owned()))
        .collect();
    let found = tokio::net::lookup_host((name, port))
        .await
        .map_err(|_| HttpError::DestinationNotFound)?;
    let addresses: Vec<_> = found
        .filter(|found| address::allowed(&host, found.ip(), &named))
        .collect();
    if addresses.is_empty() {
        let why =
            format!("{name} leads to a loopback or private address that no granted origin names");
        super::refuse(call, Error::Denied(why));
        return Err(HttpError::DestinationIpProhibited);
    }
    TcpStream::connect(addresses.as_slice())
        .await
        .map_err(|_| HttpError::ConnectionRefused)
}

async fn exchange(
    stream: Box<dyn Connection>,
    request: http::Request<WasiBody>,
    permit: Arc<OwnedSemaphorePermit>,
) -> Result<(http::Response<hyper::body::Incoming>, Driver), HttpError> {
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    // Its errors also reach the response or its body, where the plugin sees them.
    let connection = AbortOnDropHandle::new(tokio::spawn(async move {
        connection.await.ok();
        drop(permit);
    }));
    let response = sender.send_request(request).await.map_err(own_error)?;
    Ok((
        response,
        Box::new(async move {
            connection.await.ok();
            Ok(())
        }),
    ))
}

/// hyper wraps the error of a request's body, and the plugin would see only a broken connection.
fn own_error(error: hyper::Error) -> HttpError {
    match std::error::Error::source(&error).and_then(|source| source.downcast_ref()) {
        Some(&HttpError::HttpRequestBodySize(limit)) => HttpError::HttpRequestBodySize(limit),
        Some(HttpError::HttpResponseTimeout) => HttpError::HttpResponseTimeout,
        _ => error.into(),
    }
}

fn bounded(
    body: impl Body<Data = Bytes, Error = HttpError> + Send + Unpin + 'static,
    limit: u64,
    (pause, deadline): (Option<Duration>, Instant),
    too_large: fn(Option<u64>) -> HttpError,
) -> WasiBody {
    let frames = futures::stream::try_unfold(
        (BodyStream::new(body), 0),
        move |(mut frames, seen)| async move {
            let next = within(
                pause,
                deadline,
                HttpError::ConnectionReadTimeout,
                frames.next(),
            )
            .await?;
            let Some(frame) = next.transpose()? else {
                return Ok(None);
            };
            let seen = seen + frame.data_ref().map_or(0, Bytes::len) as u64;
            if seen > limit {
                return Err(too_large(Some(limit)));
            }
            Ok(Some((frame, (frames, seen))))
        },
    );
    StreamBody::new(frames).boxed_unsync()
}
