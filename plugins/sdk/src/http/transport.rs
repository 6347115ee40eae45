//! One request and its response over `wasi:http`.

use wasip2::http::outgoing_handler;
use wasip2::http::types::{
    ErrorCode, Fields, IncomingResponse, Method, OutgoingBody, OutgoingRequest, Scheme,
    http_error_code,
};
use wasip2::io::streams::StreamError;

use super::{Request, Response, Url};
use crate::{Error, Result};

const MOST_BYTES_PER_WRITE: usize = 4096;
const BYTES_PER_READ: u64 = 64 * 1024;

pub fn exchange(request: &Request, url: &Url) -> Result<Response> {
    send(request, url)
        .and_then(|response| receive(&response, url))
        .map_err(|error| error.context(format!("{} {} failed", request.method, url.origin())))
}

fn send(request: &Request, url: &Url) -> Result<IncomingResponse> {
    let outgoing = prepare(request, url)?;
    let body = outgoing.body().map_err(|()| broken())?;
    let pending = outgoing_handler::handle(outgoing, None).map_err(explain)?;
    // A refusal closes the body early, and then the response says why.
    let written = write(body, &request.body);
    pending.subscribe().block();
    let response = pending.get().and_then(Result::ok).ok_or_else(broken)?;
    let response = response.map_err(explain)?;
    if response.status() < 300 {
        written?;
    }
    Ok(response)
}

fn prepare(request: &Request, url: &Url) -> Result<OutgoingRequest> {
    let refuse = |what: &str| Error::invalid_argument(format!("{what} is not allowed"));
    let headers = Fields::new();
    let sized = !request.body.is_empty() || matches!(&*request.method, "POST" | "PUT" | "PATCH");
    let length = sized.then(|| ("content-length".into(), request.body.len().to_string()));
    let given = request
        .headers
        .iter()
        .filter(|(name, _)| name != "content-length");
    for (name, value) in given.chain(&length) {
        let added = headers.append(name, value.as_bytes());
        added.map_err(|_| refuse(&format!("the header `{name}`, or its value,")))?;
    }
    let method = match request.method.as_str() {
        "GET" => Method::Get,
        "HEAD" => Method::Head,
        "POST" => Method::Post,
        "PUT" => Method::Put,
        "DELETE" => Method::Delete,
        "OPTIONS" => Method::Options,
        "PATCH" => Method::Patch,
        other => Method::Other(other.into()),
    };
    let scheme = if url.is_https() {
        Scheme::Https
    } else {
        Scheme::Http
    };
    let outgoing = OutgoingRequest::new(headers);
    outgoing
        .set_method(&method)
        .map_err(|()| refuse("that method"))?;
    outgoing
        .set_scheme(Some(&scheme))
        .and_then(|()| outgoing.set_authority(Some(url.authority())))
        .and_then(|()| outgoing.set_path_with_query(Some(&url.path_and_query())))
        .map_err(|()| refuse("that URL"))?;
    Ok(outgoing)
}

fn write(body: OutgoingBody, bytes: &[u8]) -> Result<()> {
    let stream = body.write().map_err(|()| broken())?;
    for chunk in bytes.chunks(MOST_BYTES_PER_WRITE) {
        stream
            .blocking_write_and_flush(chunk)
            .map_err(explain_stream)?;
    }
    drop(stream);
    OutgoingBody::finish(body, None).map_err(explain)
}

fn receive(response: &IncomingResponse, url: &Url) -> Result<Response> {
    let as_text = |(name, value): (String, Vec<u8>)| (name, String::from_utf8_lossy(&value).into());
    let headers = response
        .headers()
        .entries()
        .into_iter()
        .map(as_text)
        .collect();
    let incoming = response.consume().map_err(|()| broken())?;
    let stream = incoming.stream().map_err(|()| broken())?;
    let mut body = Vec::new();
    loop {
        match stream.blocking_read(BYTES_PER_READ) {
            Ok(chunk) => body.extend(chunk),
            Err(StreamError::Closed) => break,
            Err(error) => return Err(explain_stream(error)),
        }
    }
    Ok(Response {
        url: url.as_str().into(),
        status: response.status(),
        headers,
        body,
    })
}

fn broken() -> Error {
    Error::other("the connection closed early")
}

fn explain_stream(error: StreamError) -> Error {
    match error {
        StreamError::LastOperationFailed(error) => {
            http_error_code(&error).map_or_else(|| Error::other(error.to_debug_string()), explain)
        }
        StreamError::Closed => broken(),
    }
}

fn explain(code: ErrorCode) -> Error {
    match code {
        ErrorCode::HttpRequestDenied => Error::denied("the host refused it"),
        ErrorCode::DestinationIpProhibited => Error::denied(
            "the host resolves to a private address, which needs a grant that names the address.",
        ),
        ErrorCode::HttpRequestBodySize(_) | ErrorCode::HttpResponseBodySize(_) => {
            Error::too_large("the body is past the limit on size (limits.http_size)")
        }
        ErrorCode::ConnectionTimeout
        | ErrorCode::ConnectionReadTimeout
        | ErrorCode::ConnectionWriteTimeout
        | ErrorCode::HttpResponseTimeout
        | ErrorCode::DnsTimeout => {
            Error::other("the server did not answer in time (limits.http_time)")
        }
        ErrorCode::DnsError(_) | ErrorCode::DestinationNotFound => {
            Error::other("the host's name was not found")
        }
        ErrorCode::ConnectionRefused => Error::other("the connection was refused"),
        ErrorCode::InternalError(Some(message)) => Error::other(message),
        other => Error::other(format!("{other:?}").replace("ErrorCode::", "")),
    }
}
