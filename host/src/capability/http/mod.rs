//! `wasi:http`, to granted origins only.
//!
//! The host follows no redirect: a plugin that does makes a new request, which is checked anew.

mod address;
mod delivery;
mod pace;
mod send;
mod web;

pub use pace::Pace;

use super::{Call, Imports};
use crate::wit::Error;
use delivery::Delivery;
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
    fn vet(&self, request: &http::Request<WasiBody>) -> Result<Delivery, Error> {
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
        let (scope, origin) = (&self.call.scope, url.origin().ascii_serialization());
        // Servers take such a header for the request's real method.
        let is_overridden = request
            .headers()
            .keys()
            .any(|name| name.as_str().starts_with("x-") && name.as_str().contains("method"));
        let only_reads = match *method {
            http::Method::GET | http::Method::HEAD => true,
            http::Method::POST => !is_overridden && scope.is_query(&origin, uri.path()),
            _ => false,
        };
        scope.origin(&origin, !only_reads)?;
        self.call.run.facts().has_effects |= !only_reads;
        Ok(Delivery {
            call: self.call.clone(),
            url,
            origin,
            only_reads,
        })
    }
}

/// Keeps the reason, for the audit log and for the error that the plugin may go on to give.
fn refuse(call: &Call, error: Error) -> HttpError {
    call.note_error(&error);
    call.run.facts().refused_request = Some(error.into_text());
    HttpError::HttpRequestDenied
}

impl WasiHttpHooks for Hooks {
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Driver,
    ) -> Box<dyn Future<Output = Sent> + Send> {
        self.call.run.note_reach();
        let delivery = self
            .vet(&request)
            .map_err(|error| refuse(&self.call, error));
        let connections = self
            .connections
            .get_or_insert_with(|| Arc::new(Semaphore::new(MAX_CONNECTIONS)));
        let permit = connections.clone().try_acquire_owned();
        Box::new(async move {
            let delivery = delivery?;
            let permit = permit.map_err(|_| HttpError::ConnectionLimitReached)?;
            delivery
                .send(request, options.unwrap_or_default(), permit)
                .await
        })
    }
}
