//! `wasi:http`, to granted origins only.
//!
//! The host follows no redirect: a plugin that does makes a new request, which is checked anew.

mod address;
mod send;

use super::{Call, Imports};
use crate::wit::Error;
use std::sync::Arc;
use tokio::sync::Semaphore;
use wasmtime_wasi_http::{
    Error as HttpError, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks,
    WasiHttpView,
};

/// Each holds a socket.
const MAX_CONNECTIONS: usize = 8;

type Driver = Box<dyn Future<Output = Result<(), HttpError>> + Send>;
type Sent = Result<(http::Response<WasiBody>, Driver), HttpError>;

pub struct Outbound {
    context: WasiHttpCtx,
    hooks: Hooks,
}

struct Hooks {
    call: Arc<Call>,
    connections: Option<Arc<Semaphore>>,
}

impl Outbound {
    pub fn new(call: Arc<Call>) -> Self {
        let mut context = WasiHttpCtx::new();
        context.set_field_size_limit(32 << 10);
        Self {
            context,
            hooks: Hooks {
                call,
                connections: None,
            },
        }
    }
}

impl WasiHttpView for Imports {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        let Outbound { context, hooks } = &mut self.http;
        WasiHttpCtxView {
            hooks,
            table: &mut self.table,
            ctx: context,
        }
    }
}

impl Hooks {
    fn vet(&self, request: &http::Request<WasiBody>) -> Result<url::Url, Error> {
        let (uri, method) = (request.uri(), request.method());
        let authority = uri.authority().map_or("", |authority| authority.as_str());
        let url = url::Url::parse(&format!(
            "{}://{authority}",
            uri.scheme_str().unwrap_or_default()
        ));
        let url = url
            .ok()
            .filter(|_| !authority.contains('@') && method != http::Method::CONNECT);
        let url =
            url.ok_or_else(|| Error::Denied("the request is not a plain one to an origin".into()))?;
        let changes = !matches!(*method, http::Method::GET | http::Method::HEAD);
        self.call
            .scope
            .origin(&url.origin().ascii_serialization(), changes)?;
        self.call.run.facts().has_effects |= changes;
        Ok(url)
    }
}

impl WasiHttpHooks for Hooks {
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Driver,
    ) -> Box<dyn Future<Output = Sent> + Send> {
        let (call, url) = (self.call.clone(), self.vet(&request));
        call.run.note_reach();
        let url = url.inspect_err(|error| call.note_error(error));
        let connections = self
            .connections
            .get_or_insert_with(|| Arc::new(Semaphore::new(MAX_CONNECTIONS)));
        let permit = connections.clone().try_acquire_owned();
        Box::new(async move {
            let url = url.map_err(|_| HttpError::HttpRequestDenied)?;
            let permit = permit.map_err(|_| HttpError::ConnectionLimitReached)?;
            send::send(&call, &url, request, options.unwrap_or_default(), permit).await
        })
    }
}
