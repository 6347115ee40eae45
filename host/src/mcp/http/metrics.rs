//! `/metrics`, in the format that Prometheus reads.

use super::{Server, address_of, refusal::Refusal};
use crate::dispatch::Dispatcher;
use axum::{
    extract::State,
    response::{IntoResponse, Response},
};
use http::{StatusCode, header, request::Parts};
use prometheus_client::{
    metrics::{family::Family, gauge::Gauge},
    registry::Registry,
};
use std::sync::Arc;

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
        ("index_documents", "The documents in an index"),
        ("index_size_bytes", "The size of an index on disk"),
        ("index_age_seconds", "The time since an index last changed"),
    ]
    .map(|(name, help)| {
        let family = Family::<[(&str, String); 2], Gauge>::default();
        registry.register(name, help, family.clone());
        family
    });
    for (plugin, folder, documents) in dispatcher.sources.open_indexes() {
        let files = folder.read_dir().into_iter().flatten().flatten();
        let files = Vec::from_iter(
            files
                .filter_map(|file| file.metadata().ok())
                .filter(|file| file.len() > 0),
        );
        let age = files
            .iter()
            .filter_map(|file| file.modified().ok()?.elapsed().ok())
            .min();
        let figures = [
            documents as u64,
            files.iter().map(|file| file.len()).sum(),
            age.unwrap_or_default().as_secs(),
        ];
        // A plugin has an index for each set of roots.
        let labels = [
            ("plugin", plugin),
            ("index", crate::text::key(&folder)[..8].into()),
        ];
        for (gauge, figure) in gauges.iter().zip(figures) {
            gauge.get_or_create(&labels).set(figure as i64);
        }
    }
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry)
        .expect("a string takes any text");
    text
}
