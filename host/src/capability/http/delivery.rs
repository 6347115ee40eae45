//! Sends an allowed request in its turn and with its credential, and again if that will help.

use super::{Sent, send};
use crate::{
    capability::Call,
    net,
    sign_in::{self, Store},
    wit::Error,
};
use bytes::Bytes;
use http::{HeaderValue, Request, StatusCode, header};
use http_body_util::{BodyExt, Full, Limited};
use std::{
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::sync::OwnedSemaphorePermit;
use url::Url;
use wasmtime_wasi_http::{Error as HttpError, RequestOptions, WasiBody};

const RETRIES: usize = 5;
/// A run in the background waits this long for its turn, and a client's call for `http_time`.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub struct Delivery {
    pub call: Arc<Call>,
    pub url: Url,
    pub origin: String,
    pub only_reads: bool,
}

pub fn body_of(bytes: Bytes) -> WasiBody {
    Full::new(bytes)
        .map_err(|never| match never {})
        .boxed_unsync()
}

impl Delivery {
    pub async fn send(
        self,
        request: Request<WasiBody>,
        options: RequestOptions,
        permit: OwnedSemaphorePermit,
    ) -> Sent {
        let (call, permit) = (&self.call, Arc::new(permit));
        let signs_in = self
            .credentials()
            .any(|(_, credential)| credential.secret.is_none());
        // Nobody waits for the host's own runs, so those sit out a busy server.
        let is_patient = self.only_reads && call.origin.is_none();
        if !(signs_in || is_patient) {
            return self.attempt(request, options, permit, &mut None).await;
        }
        let ((head, body), limit) = (request.into_parts(), call.limits.http_size);
        let body = tokio::time::timeout(
            call.limits.http_time,
            Limited::new(body, limit as usize).collect(),
        )
        .await;
        let body = body.map_err(|_| HttpError::HttpResponseTimeout)?;
        let body = body
            .map_err(|_| HttpError::HttpRequestBodySize(Some(limit)))?
            .to_bytes();
        let (mut token, mut may_renew, mut retries) = (None, signs_in, 0);
        loop {
            let request = Request::from_parts(head.clone(), body_of(body.clone()));
            let sent = self
                .attempt(request, options, permit.clone(), &mut token)
                .await?;
            if sent.0.status() == StatusCode::UNAUTHORIZED && std::mem::take(&mut may_renew) {
                continue;
            }
            if !is_patient || asked_pause(&sent.0).is_none() || retries == RETRIES {
                return Ok(sent);
            }
            (token, retries) = (None, retries + 1);
        }
    }

    /// `token` is a sign-in's token that was refused, if any, and becomes the one that is sent.
    async fn attempt(
        &self,
        mut request: Request<WasiBody>,
        options: RequestOptions,
        permit: Arc<OwnedSemaphorePermit>,
        token: &mut Option<String>,
    ) -> Sent {
        let ready = async {
            self.take_turn().await?;
            self.add_credentials(&mut request, token).await
        };
        ready
            .await
            .map_err(|why| super::refuse(&self.call, Error::Denied(why)))?;
        let sent = send::send(&self.call, &self.url, request, options, permit).await?;
        if let Some(pause) = asked_pause(&sent.0) {
            self.call.services.pace.hold(self.key(), pause);
        }
        Ok(sent)
    }

    fn key(&self) -> (&str, &str) {
        (&self.call.scope.effective().name, &self.origin)
    }

    async fn take_turn(&self) -> Result<(), String> {
        let call = &self.call;
        let longest = if call.origin.is_none() {
            LONGEST_WAIT
        } else {
            call.limits.http_time
        };
        while let Some(wait) = call.services.pace.wait(self.key(), call.limits.http_rate) {
            if wait > longest {
                return Err(format!(
                    "{} has asked for no requests in the next {} s",
                    self.origin,
                    wait.as_secs()
                ));
            }
            // The wait does not count against the limit `time`.
            call.run.facts().last_progress = Some(Instant::now() + wait);
            tokio::time::sleep(wait).await;
        }
        Ok(())
    }

    fn credentials(&self) -> impl Iterator<Item = (&String, &crate::config::Credential)> {
        let all = self.call.scope.effective().grants.credentials.iter();
        all.filter(|(_, credential)| credential.origin == self.origin)
    }

    async fn add_credentials(
        &self,
        request: &mut Request<WasiBody>,
        token: &mut Option<String>,
    ) -> Result<(), String> {
        let plugin = self.key().0;
        for (need, credential) in Vec::from_iter(self.credentials()) {
            if request.method().as_str().eq_ignore_ascii_case("TRACE") {
                return Err("TRACE would show the plugin its credential".into());
            }
            let secret = match &credential.secret {
                Some(secret) => secret.0.clone(),
                None => {
                    let store = Store::of(&self.call.services.state_dir, plugin, need);
                    let current =
                        sign_in::access_token(store, self.origin.clone(), token.take()).await;
                    let current = current.map_err(|error| {
                        format!("{error:#}. Run `notedock plugin login {plugin}`")
                    })?;
                    token.insert(current).clone()
                }
            };
            let (name, value) = match &credential.header {
                Some(name) => (name.clone(), secret),
                None => (header::AUTHORIZATION, format!("Bearer {secret}")),
            };
            let value = HeaderValue::try_from(value)
                .map_err(|_| format!("the credential `{need}` is not one line of text"))?;
            request.headers_mut().insert(name, value);
        }
        Ok(())
    }
}

fn asked_pause(response: &http::Response<WasiBody>) -> Option<Duration> {
    let is_busy = matches!(response.status().as_u16(), 429 | 503);
    net::asked_pause(response.headers()).filter(|_| is_busy)
}
