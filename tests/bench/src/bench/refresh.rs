//! The requests that the Notion example makes, to a stand-in for Notion's API on loopback.

use super::{
    Bench,
    servers::{Notedock, work_folder},
    table,
};
use crate::{inputs::in_checkout, process::output};
use anyhow::{Result, ensure};
use axum::{
    Router,
    extract::{Request, State},
};
use serde_json::{Value, json};
use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

const PAGES: usize = 3000;
const EDITED: usize = 3;
const MOST_REQUESTS: usize = 5;

#[derive(Default)]
struct Workspace {
    /// So many of the first pages have been edited lately.
    edited: AtomicUsize,
    requests: AtomicUsize,
}

async fn answer(State(workspace): State<Arc<Workspace>>, request: Request) -> String {
    workspace.requests.fetch_add(1, Relaxed);
    let edited = workspace.edited.load(Relaxed);
    if request.uri().path() != "/v1/search" {
        let text = if edited > 0 { "narwhal" } else { "walrus" };
        return json!({"name": "Author", "markdown": text}).to_string();
    }
    let body = axum::body::to_bytes(request.into_body(), usize::MAX).await;
    let query: Value = serde_json::from_slice(&body.unwrap_or_default()).unwrap_or_default();
    let start = query["start_cursor"]
        .as_str()
        .and_then(|at| at.parse().ok());
    let start: usize = start.unwrap_or(0);
    let end = PAGES.min(start + query["page_size"].as_u64().unwrap_or(100) as usize);
    let page = |number| {
        let year = if number < edited { 2100 } else { 2020 };
        let time = format!("{year}-01-01T00:00:00.000Z");
        json!({
            "id": format!("p{number}"), "created_time": time, "last_edited_time": time, "created_by": {"id": "u1"},
            "url": format!("https://www.notion.so/p{number}"), "properties": {},
        })
    };
    let next = (end < PAGES).then(|| end.to_string());
    json!({"results": Value::from_iter((start..end).map(page)), "next_cursor": next}).to_string()
}

pub fn three_pages(bench: &Bench) -> Result<()> {
    let (runtime, workspace) = (tokio::runtime::Runtime::new()?, Arc::<Workspace>::default());
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))?;
    let origin = format!("http://{}", listener.local_addr()?);
    let service = Router::new().fallback(answer).with_state(workspace.clone());
    runtime.spawn(axum::serve(listener, service).into_future());

    fs::remove_dir_all(work_folder("refresh")?)?;
    let notedock = Notedock::new(&bench.binary, "refresh", "samples = false\n")?;
    fs::write(notedock.home.join("key"), "secret-key")?;
    let mut add = notedock.command("plugin");
    add.arg("add")
        .arg(in_checkout("plugins/examples/dist/notion.wasm"));
    for grant in [
        format!("api={origin}"),
        format!("search={origin}/v1/search"),
    ] {
        add.args(["--grant", &grant]);
    }
    output(add.args(["--grant", "token=file:key"]))?;
    // At Notion's pace, the first reading would take 17 minutes.
    let config = notedock.home.join("config.toml");
    fs::write(
        &config,
        fs::read_to_string(&config)? + "limits.http_rate = 10000\n",
    )?;

    let requests = || {
        output(&mut notedock.command("index"))?;
        anyhow::Ok(workspace.requests.swap(0, Relaxed))
    };
    let first = requests()?;
    workspace.edited.store(EDITED, Relaxed);
    let refresh = requests()?;
    let (found, _) = notedock
        .start()?
        .call("search", json!({"query": "narwhal"}))?;
    let hits = found["hits"].as_array().map(Vec::len);
    ensure!(hits == Some(EDITED), "the edits are not found: {found}");
    table::row(
        [
            &format!("A refresh of {PAGES} remote pages, of which {EDITED} changed"),
            &format!("{refresh} requests"),
            &format!("the first reading {first}"),
            "",
        ],
        Some((format!("≤ {MOST_REQUESTS}"), refresh <= MOST_REQUESTS)),
    );
    Ok(())
}
