//! The Notion example, against a stand-in for Notion's API.

use super::{
    service::{Asked, Service},
    *,
};
use parking_lot::Mutex;
use std::sync::Arc;

#[derive(Default)]
struct Workspace {
    /// The id, the time of the last edit and the text of each, the latest edit first.
    pages: Vec<(String, String, String)>,
    /// It gives this in place of so many answers.
    trouble: (&'static str, usize),
    /// It is slow to give the pages from this one on.
    stalls_at: Option<usize>,
}

impl Workspace {
    fn page(&self, (id, edited, _): &(String, String, String)) -> Value {
        json!({
            "id": id, "created_time": edited, "last_edited_time": edited, "created_by": {"id": "u1"}, "url": format!("https://www.notion.so/{id}"),
            "properties": {"Name": {"type": "title", "title": [{"plain_text": id}]}, "Status": {"type": "select", "select": {"name": "Done"}}},
        })
    }

    fn answer(&mut self, asked: &Asked) -> (&'static str, String) {
        if let (head, left @ 1..) = &mut self.trouble {
            *left -= 1;
            return (head, String::new());
        }
        let find = |id: &str| self.pages.iter().find(|page| page.0 == id);
        let answer = match Vec::from_iter(asked.line.split('/'))[..] {
            _ if !asked.head.contains("authorization: Bearer secret") => {
                return ("401 No", String::new());
            }
            ["POST ", "v1", "search"] => {
                let query: Value = serde_json::from_str(&asked.body).unwrap();
                let start = query["start_cursor"]
                    .as_str()
                    .map_or(0, |at| at.parse().unwrap());
                if self.stalls_at.is_some_and(|at| start >= at) {
                    return ("429 Busy\r\nretry-after: 30", String::new());
                }
                let end = self
                    .pages
                    .len()
                    .min(start + query["page_size"].as_u64().unwrap() as usize);
                let results =
                    Value::from_iter(self.pages[start..end].iter().map(|page| self.page(page)));
                Some(
                    json!({"results": results, "next_cursor": (end < self.pages.len()).then(|| end.to_string())}),
                )
            }
            ["GET ", "v1", "pages", id, "markdown"] => {
                find(id).map(|page| json!({"markdown": page.2, "truncated": false}))
            }
            ["GET ", "v1", "pages", id] => find(id).map(|page| self.page(page)),
            _ => Some(json!({"name": "Ana"})),
        };
        answer.map_or(("404 No", String::new()), |answer| {
            ("200 OK", answer.to_string())
        })
    }

    fn edit(&mut self, id: &str, text: &str) {
        self.pages.retain(|page| page.0 != id);
        self.pages.insert(
            0,
            (id.into(), jiff::Timestamp::now().to_string(), text.into()),
        );
    }
}

fn notion(count: usize, keys: &str) -> (World, Service, Arc<Mutex<Workspace>>) {
    notion_from("plugins/examples/dist/notion.wasm", count, keys)
}

fn notion_from(file: &str, count: usize, keys: &str) -> (World, Service, Arc<Mutex<Workspace>>) {
    let page = |number| {
        (
            format!("p{number}"),
            "2020-01-01T00:00:00.000Z".into(),
            format!("walrus{number}"),
        )
    };
    let workspace = Arc::new(Mutex::new(Workspace {
        pages: (0..count).map(page).collect(),
        ..Workspace::default()
    }));
    let own = workspace.clone();
    let (world, service) = (
        World::new(),
        Service::start(move |asked| own.lock().answer(asked)),
    );
    let (origin, file) = (
        &service.origin,
        &format!("{}/{file}", env!("CARGO_MANIFEST_DIR")),
    );
    world.write("key", "secret-1");
    let add =
        format!("--grant api={origin} --grant search={origin}/v1/search --grant token=file:key");
    world.ok(&[
        &["plugin", "add", file][..],
        &Vec::from_iter(add.split(' ')),
    ]
    .concat());
    world.config(&(world.read("config.toml") + keys));
    (world, service, workspace)
}

#[test]
fn a_refresh_asks_only_for_what_changed_and_a_new_secret_keeps_the_index() {
    let (world, service, workspace) = notion(120, "");
    workspace.lock().trouble = ("429 Busy\r\nretry-after: 0", 3);
    assert_has(&world.ok(&["index"]), "120 documents");
    assert_eq!(service.take().len(), 3 + 5 + 120 + 1);

    ["p7", "p70", "new"]
        .iter()
        .for_each(|id| workspace.lock().edit(id, "narwhal"));
    assert_has(&world.ok(&["index"]), "121 documents");
    assert_eq!(service.take().len(), 4);

    workspace.lock().pages.retain(|page| page.0 != "p9");
    assert_has(
        &world.write("key", "secret-2").ok(&["index"]),
        "120 documents",
    );
    assert!(service.take().len() < 10);
    let mut client = world.serve(&[]);
    assert_eq!(
        [
            found(&mut client, "narwhal").len(),
            found(&mut client, "walrus7").len()
        ],
        [3, 0]
    );
    let hits = client.ok(
        "search",
        json!({"query": "walrus8 [status:done] [author:ana]"}),
    );
    assert_eq!(hits["hits"][0]["link"], "https://www.notion.so/p8");
}

#[test]
fn subscribers_hear_of_edits_and_deletions_and_an_outage_loses_nothing() {
    let (world, _service, workspace) = notion(
        3,
        "settings = { refresh_seconds = 1, listing_seconds = 0 }\n",
    );
    world.ok(&["index"]);
    let mut client = world.serve(&[]);
    client.subscribe(&["notion://p1", "notion://p2"]);
    assert_eq!(found(&mut client, "walrus1"), ["notion://p1"]);
    workspace.lock().pages.pop();
    assert_has(
        &client
            .notification("notifications/resources/updated")
            .to_string(),
        "notion://p2",
    );
    workspace.lock().edit("p1", "narwhal");
    assert_has(
        &client
            .notification("notifications/resources/updated")
            .to_string(),
        "notion://p1",
    );

    workspace.lock().trouble = ("500 Down", usize::MAX);
    eventually("the reply tells of the outage", || {
        let reply = client.ok("search", json!({"query": "narwhal"}));
        assert_eq!(column(&reply["hits"], "id"), ["notion://p1"]);
        reply.to_string().contains("may be out of date")
    });
}

#[test]
fn a_first_reading_answers_from_what_it_has_and_goes_on_after_a_kill() {
    let (world, service, workspace) = notion(60, "limits.source_time = '200ms'\n");
    workspace.lock().stalls_at = Some(50);
    let mut client = world.serve(&[]);
    eventually("the first pages are searched", || {
        let reply = client
            .call("search", json!({"query": "walrus3"}))
            .to_string();
        reply.contains("notion://p3") && reply.contains("still being indexed. The 50 documents")
    });
    drop(client);
    workspace.lock().stalls_at = None;
    service.take();
    assert_has(&world.ok(&["index"]), "60 documents");
    assert_eq!(service.take().len(), 11);
}

#[test]
fn a_refused_request_gives_its_author_the_reason() {
    let (world, service, _) = notion(1, "");
    world.config(&world.read("config.toml").replace("/v1/search", "/v1/other"));
    let ran = world.run(&["index"]);
    assert_has(&(ran.stdout + &ran.stderr), "granted under `queries`");

    let cases = format!(
        "[grants]\nhttp.api = ['{}']\n[[case]]\nname = 'finds'\nsearch = 'walrus0'\n",
        service.origin
    );
    let file = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/plugins/examples/dist/notion.wasm"
    );
    assert_has(
        &world
            .write("cases.toml", cases)
            .fails(&["plugin", "test", file, "cases.toml"]),
        "granted under `queries`",
    );
}

#[test]
fn a_feed_that_was_built_for_1_2_0_keeps_working() {
    let (world, _service, _) = notion_from("tests/fixtures/released/notion-1.2.0.wasm", 3, "");
    assert_has(&world.ok(&["index"]), "3 documents");
}
