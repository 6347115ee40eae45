//! The `web` import: a whole request and its response in one call.

use super::delivery::body_of;
use crate::{
    capability::Imports,
    wit::{
        Error,
        web::{Host, Request, Response},
    },
};
use http_body_util::BodyExt;
use wasmtime_wasi_http::{Error as HttpError, WasiBody, WasiHttpHooks};

impl Host for Imports {
    async fn send(&mut self, request: Request) -> wasmtime::Result<Result<Response, Error>> {
        let (hooks, run) = (&mut self.http.hooks, self.call.run.clone());
        let request = match prepare(request, |name| hooks.is_forbidden_header(name)) {
            Ok(request) => request,
            Err(error) => {
                return Ok(Err(Error::InvalidArgument(format!(
                    "the request is not valid: {error}"
                ))));
            }
        };
        run.facts().refused_request = None;
        let sent = Box::into_pin(hooks.send_request(request, None, Box::new(async { Ok(()) })));
        let exchange = async {
            let (response, _connection) = sent.await?;
            let (head, body) = response.into_parts();
            let headers = head.headers.iter().map(|(name, value)| {
                (
                    name.to_string(),
                    String::from_utf8_lossy(value.as_bytes()).into(),
                )
            });
            Ok(Response {
                status: head.status.as_u16(),
                headers: headers.collect(),
                body: body.collect().await?.to_bytes().into(),
            })
        };
        Ok(exchange
            .await
            .map_err(|error| match (error, run.facts().refused_request.clone()) {
                (_, Some(why)) => Error::Denied(why),
                (HttpError::HttpRequestBodySize(_) | HttpError::HttpResponseBodySize(_), _) => {
                    Error::TooLarge("the body is past the limit on size (limits.http_size)".into())
                }
                (error, _) => Error::Other(format!("the request failed: {error}")),
            }))
    }
}

fn prepare(
    Request {
        method,
        url,
        headers,
        body,
    }: Request,
    mut is_forbidden: impl FnMut(&http::HeaderName) -> bool,
) -> anyhow::Result<http::Request<WasiBody>> {
    let uri: http::Uri = url::Url::parse(&url)?.as_str().parse()?;
    let host = uri.authority().map(ToString::to_string).unwrap_or_default();
    let mut request = http::Request::builder()
        .method(&*method.to_uppercase())
        .uri(uri)
        .header("host", host);
    for (name, value) in headers {
        let name = http::HeaderName::try_from(name)?;
        anyhow::ensure!(
            !is_forbidden(&name) && name != "content-length",
            "the host sets the header `{name}`"
        );
        request = request.header(name, value);
    }
    Ok(request.body(body_of(body.into()))?)
}
