//! `/metrics`, in the format that Prometheus reads.

use super::{Server, address_of, refusal::Refusal};
use crate::{
    caches::{self, CacheFolder},
    dispatch::Dispatcher,
};
use axum::{
    extract::State,
    response::{IntoResponse, Response},
};
use http::{StatusCode, header, request::Parts};
use prometheus_client::{
    metrics::{family::Family, gauge::Gauge},
    registry::Registry,
};
use std::{path::Path, sync::Arc};

const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub async fn handle(State(server): State<Arc<Server>>, head: Parts) -> Result<Response, Refusal> {
    let (dispatcher, config) = (
        server.dispatcher.clone(),
        server.dispatcher.registry.now().config.clone(),
    );
    server.check_source(&config, &head)?;
    if let Some(bearer) = server.authenticate(&config, &head).await?
        && !config
            .tokens
            .iter()
            .any(|token| token.metrics && token.sha256 == bearer.key)
    {
        let why = "this token may not read the metrics. `notedock token add NAME --metrics` makes one that may.";
        dispatcher
            .invoker
            .audit
            .denied_to(Some(&bearer), address_of(&head), why);
        return Err(Refusal::new(StatusCode::FORBIDDEN, why));
    }
    let text = tokio::task::spawn_blocking(move || report(&dispatcher)).await;
    let text =
        text.map_err(|error| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()))?;
    Ok(([(header::CONTENT_TYPE, CONTENT_TYPE)], text).into_response())
}

fn report(dispatcher: &Dispatcher) -> String {
    let mut registry = Registry::with_prefix("notedock");
    dispatcher
        .invoker
        .audit
        .metrics
        .get_or_init(Default::default)
        .register(&mut registry);
    let gauges = [
        ("index_documents", "The documents in an open index"),
        ("index_size_bytes", "The size of an index on disk"),
        ("index_age_seconds", "The time since an index last changed"),
    ]
    .map(|(name, help)| {
        let family = Family::<[(&str, String); 2], Gauge>::default();
        registry.register(name, help, family.clone());
        family
    });
    for (cache, documents) in dispatcher.sources.indexes() {
        let files = caches::files(&CacheFolder::index_in(&cache));
        // The empty files are locks, which a reader touches too.
        let files = files
            .iter()
            .map(|(_, file)| file)
            .filter(|file| file.len() > 0);
        let changed = files.clone().filter_map(|file| file.modified().ok()).max();
        let figures = [
            documents.map(|count| count as u64),
            Some(files.map(|file| file.len()).sum()),
            changed.map(|time| time.elapsed().unwrap_or_default().as_secs()),
        ];
        let plugin = cache.parent().and_then(Path::file_name).unwrap_or_default();
        // A plugin has an index for each set of roots.
        let labels = [
            ("plugin", plugin.to_string_lossy().into()),
            ("index", crate::text::key(&cache)[..8].into()),
        ];
        for (gauge, figure) in gauges.iter().zip(figures) {
            figure.map(|figure| gauge.get_or_create(&labels).set(figure as i64));
        }
    }
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry)
        .expect("a string takes any text");
    text
}
