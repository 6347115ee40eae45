//! Sends one request to an origin that was allowed, within the limits on size and time.

use super::{Driver, Sent, address};
use crate::{capability::Call, wit::Error};
use bytes::Bytes;
use futures::StreamExt;
use http_body_util::{BodyExt, BodyStream, StreamBody};
use hyper::body::Body;
use hyper_util::rt::TokioIo;
use std::sync::{Arc, LazyLock};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
    sync::OwnedSemaphorePermit,
    time::{Instant, timeout_at},
};
use tokio_rustls::{TlsConnector, rustls};
use tokio_util::task::AbortOnDropHandle;
use url::{Host, Url};
use wasmtime_wasi_http::{Error as HttpError, WasiBody};

static TLS: LazyLock<TlsConnector> = LazyLock::new(|| {
    let roots = rustls::RootCertStore {
        roots: webpki_roots::TLS_SERVER_ROOTS.into(),
    };
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but builds with a C compiler alone"
    )]
    let config = rustls::ClientConfig::builder_with_provider(
        rustls::crypto::ring::default_provider().into(),
    );
    let config = config
        .with_safe_default_protocol_versions()
        .expect("ring supports them");
    Arc::new(config.with_root_certificates(roots).with_no_client_auth()).into()
});

pub async fn send(
    call: &Call,
    url: &Url,
    request: http::Request<WasiBody>,
    deadline: Instant,
    permit: OwnedSemaphorePermit,
) -> Sent {
    let name = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let stream = connect(call, url, name).await?;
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
        false => bounded(body, limit, deadline, HttpError::HttpRequestBodySize),
    };
    let request = http::Request::from_parts(head, body);
    let (response, connection) = if url.scheme() == "https" {
        let name = rustls::pki_types::ServerName::try_from(name.to_string());
        let name = name.map_err(|_| HttpError::HttpRequestUriInvalid)?;
        let stream = TLS
            .connect(name, stream)
            .await
            .map_err(|_| HttpError::TlsProtocolError)?;
        exchange(stream, request, permit).await?
    } else {
        exchange(stream, request, permit).await?
    };
    let body = |body: hyper::body::Incoming| {
        bounded(
            body.map_err(HttpError::from),
            limit,
            deadline,
            HttpError::HttpResponseBodySize,
        )
    };
    Ok((response.map(body), connection))
}

/// Connects to an address that was checked. Resolving the name again could give another.
async fn connect(call: &Call, url: &Url, name: &str) -> Result<TcpStream, HttpError> {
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
        call.note_error(&Error::Denied(why));
        return Err(HttpError::DestinationIpProhibited);
    }
    TcpStream::connect(addresses.as_slice())
        .await
        .map_err(|_| HttpError::ConnectionRefused)
}

async fn exchange(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    request: http::Request<WasiBody>,
    permit: OwnedSemaphorePermit,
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
    deadline: Instant,
    too_large: fn(Option<u64>) -> HttpError,
) -> WasiBody {
    let frames = futures::stream::try_unfold(
        (BodyStream::new(body), 0),
        move |(mut frames, seen)| async move {
            let next = timeout_at(deadline, frames.next())
                .await
                .map_err(|_| HttpError::HttpResponseTimeout)?;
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
