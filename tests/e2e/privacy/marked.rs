//! For random folders, excludes, roots and tokens, a word from outside the scope is in no reply.

use super::*;
use crate::protocol::web::Site;
use proptest::{prelude::*, sample::subsequence, strategy::ValueTree, test_runner::*};
use serde_json::Value;
use std::collections::BTreeSet;

const FOLDERS: [&str; 7] = ["", "a", "a/x", "a/x/y", "a-b", "회의", "회의/x"];
/// One for the files of each folder. Queries only ever hold a part of one, or one misspelt.
const MARKS: [&str; 7] = [
    "qzalpha",
    "qzbravo",
    "qzcharlie",
    "qzdelta",
    "qzecho",
    "qzfoxtrot",
    "qzgolf",
];
/// Each pattern, with the folders that it covers.
const PATTERNS: [(&str, &[usize]); 4] = [
    ("x/", &[2, 3, 6]),
    ("a/x/y", &[3]),
    ("/A-B/ ", &[4]),
    ("회의", &[5, 6]),
];

#[derive(Debug)]
struct Case {
    /// Whether the documents plugin's entry has the excludes, in place of the notes plugin's.
    excludes: (bool, Vec<(&'static str, &'static [usize])>),
    folders: Option<Vec<&'static str>>,
    others_folders: Vec<&'static str>,
    roots: Option<Vec<&'static str>>,
}

impl Case {
    fn reaches(&self, folder: usize) -> bool {
        let covers = |listed: &Option<Vec<&str>>| {
            let is_above = |own: &&str| std::path::Path::new(FOLDERS[folder]).starts_with(own);
            listed
                .as_ref()
                .is_none_or(|listed| listed.iter().any(is_above))
        };
        covers(&self.folders)
            && covers(&self.roots)
            && self
                .excludes
                .1
                .iter()
                .all(|(_, covered)| !covered.contains(&folder))
    }

    fn config(&self) -> String {
        let paths = |folders: &[&str]| {
            json!(Vec::from_iter(
                folders.iter().map(|one| format!("vault/{one}"))
            ))
        };
        let exclude = |is_own: bool| {
            json!(Vec::from_iter(
                self.excludes.1.iter().filter(|_| is_own).map(|one| one.0)
            ))
        };
        let own = self
            .folders
            .as_deref()
            .map(|own| format!("folders = {}", paths(own)));
        format!(
            "{UNHURRIED}[plugins.notes]\nfolders.vault = {{ path = 'vault', write = true, exclude = {} }}\n\
             [plugins.documents]\nfolders.documents = {{ path = 'vault', exclude = {} }}\n{}{}",
            exclude(!self.excludes.0),
            exclude(self.excludes.0),
            token_for("ana", &format!("write = true\n{}", own.unwrap_or_default())),
            token_for("bo", &format!("folders = {}", paths(&self.others_folders))),
        )
    }
}

fn cases() -> impl Strategy<Value = Case> {
    let folders = || subsequence(&FOLDERS[..], 1..=3);
    let excludes = (any::<bool>(), subsequence(&PATTERNS[..], 0..=2));
    (
        excludes,
        prop::option::weighted(0.8, folders()),
        folders(),
        prop::option::weighted(0.4, folders()),
    )
        .prop_map(|(excludes, folders, others_folders, roots)| Case {
            excludes,
            folders,
            others_folders,
            roots,
        })
}

/// Every file has its folder's mark in its name, title, text, tags, properties, tasks and links.
fn vault() -> World {
    let world = World::new();
    world.write("vault/.obsidian/app.json", "{}");
    for (folder, mark) in FOLDERS.iter().zip(MARKS) {
        let path = |name: &str| format!("vault/{folder}/{name}");
        let note = format!(
            "---\naliases: [{mark} alias]\n{mark}: {mark}\nstatus: {mark}\ndate: 2030-01-01\n---\n# {mark}\n\
             walrus {mark} #{mark} #common [[hub]] [[{mark} missing]]\n- [ ] walrus {mark}\n\
             ![[all.base]] ![[a/x/hub]] ![[qzcharli]] hub\n"
        );
        world
            .write(&path(&format!("{mark}.md")), &note)
            .write(&path("hub.md"), &note)
            .write(
                &path("all.base"),
                "views:\n  - order: [file.path, status, file.backlinks]\n",
            )
            .write(&path(&format!("{mark}.txt")), format!("walrus {mark}"))
            .write(
                &path(&format!("{mark}.csv")),
                format!("{mark},count\n{mark},1\n"),
            )
            .write(&path("hub.csv"), format!("word,count\n{mark},1\n"))
            .write(&path(&format!("{mark}.xlsx")), "PK\x03\x04 damaged")
            .write(&path(&format!("{mark}.pdf")), "%PDF-1.7 damaged");
        let id = format!("id={}", format!("{folder}/{mark}").trim_start_matches('/'));
        let text = format!("text=edit {mark}");
        world.ok(&[
            "call",
            "edit_note",
            &id,
            "operation=append",
            &text,
            "--notes",
            "vault",
            "--write",
        ]);
    }
    world
}

fn calls() -> Vec<(&'static str, Value)> {
    let mut calls = vec![
        ("list_notes", json!({})),
        ("list_tags", json!({})),
        ("delete_note", json!({"id": "qzcharli"})),
        ("list_tasks", json!({})),
        ("list_changes", json!({})),
        ("undo_change", json!({"dry_run": true})),
        (
            "rename_tag",
            json!({"tag": "common", "to": "other", "dry_run": true}),
        ),
        (
            "edit_notes",
            json!({"query": "walrus", "operation": "add_tag", "tag": "new", "dry_run": true}),
        ),
        ("create_note", json!({"id": "a/x/hub", "text": "x"})),
    ];
    calls.extend(
        [json!({}), json!({"table": "qzcharli"})].map(|arguments| ("describe_tables", arguments)),
    );
    let tables = [
        "notes",
        "note_links",
        "note_properties",
        "hub",
        "s0.parts",
        "s1.parts",
        "sqlite_temp_schema",
    ];
    calls.extend(tables.map(|table| {
        (
            "query_tables",
            json!({"sql": format!("SELECT * FROM {table}")}),
        )
    }));
    for view in ["orphans", "broken_links", "properties", "folders"] {
        calls.push(("describe_vault", json!({"view": view})));
    }
    for query in [
        "walrus",
        "qz",
        "qzcharlee",
        "/q[z]\\w+/",
        "task:walrus",
        "[status]",
        "file:pdf",
        "path:/./",
        "2030-01-01",
        "",
    ] {
        calls.extend(["search", "search_notes"].map(|tool| (tool, json!({"query": query}))));
    }
    for change in 1..=FOLDERS.len() {
        calls.push((
            "undo_change",
            json!({"change": change.to_string(), "dry_run": true}),
        ));
    }
    let hubs = FOLDERS.map(|folder| format!("{folder}/hub").trim_start_matches('/').to_owned());
    for id in hubs
        .into_iter()
        .chain(["qzcharli", "qzecko", "qzgol"].map(String::from))
    {
        calls.extend([
            ("read_note", json!({"id": id})),
            ("analyze_note", json!({"id": id})),
            ("read_note", json!({"id": id, "expand": true})),
            ("query_base", json!({"id": id})),
            ("note_links", json!({"id": id, "mentions": true})),
            ("edit_task", json!({"id": id, "line": 9, "text": "walrus", "action": "complete", "dry_run": true})),
            ("move_section", json!({"id": id, "to": format!("{id}2"), "dry_run": true})),
            ("search_notes", json!({"like": id})),
            ("search", json!({"within": id})),
            (
                "fetch",
                json!({"id": id.rsplit('/').next(), "outline": true}),
            ),
            ("fetch", json!({"id": format!("note://{id}")})),
            ("fetch", json!({"id": format!("doc://{id}.txt")})),
            (
                "move_note",
                json!({"id": id, "to": format!("{id}2"), "dry_run": true}),
            ),
            (
                "edit_note",
                json!({"id": id, "operation": "append", "text": "x", "dry_run": true}),
            ),
        ]);
    }
    calls
}

/// All that the client is told, by every tool, list, prompt and completion.
fn transcript(client: &mut Client) -> String {
    let mut requests: Vec<_> = (calls().into_iter())
        .map(|(name, arguments)| ("tools/call", json!({"name": name, "arguments": arguments})))
        .collect();
    requests.extend([
        ("resources/list", json!({})),
        ("resources/read", json!({"uri": "note://index"})),
    ]);
    let templates = client
        .request("resources/templates/list", json!({}))
        .unwrap();
    for uri in column(&templates["resourceTemplates"], "uriTemplate") {
        let name = uri
            .split(['{', '}'])
            .nth(1)
            .unwrap()
            .trim_start_matches('+');
        let reference = json!({"type": "ref/resource", "uri": uri});
        requests.push((
            "completion/complete",
            json!({"ref": reference, "argument": {"name": name, "value": "qz"}}),
        ));
    }
    let replies = requests.into_iter().map(|(method, params)| {
        let (Ok(reply) | Err(reply)) = client.request(method, params);
        let reply = format!("{reply}\n");
        assert_lacks(&reply, "The argument");
        reply
    });
    replies.collect::<String>() + &json!(client.notifications).to_string()
}

#[test]
fn a_marked_word_from_outside_the_scope_is_in_no_reply() {
    let world = vault();
    world.config(
        &cases()
            .new_tree(&mut TestRunner::deterministic())
            .unwrap()
            .current()
            .config(),
    );
    let site = Site::start(&world);
    let mut untried = BTreeSet::from_iter(site.user("ana").client(Profile::default()).tool_names());
    untried.retain(|tool| calls().iter().all(|(name, _)| name != tool));
    assert_eq!(untried, BTreeSet::new());

    let config = Config {
        cases: 16,
        max_shrink_iters: 0,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&cases(), |case| {
        world.config(&case.config());
        let mut profile = Profile::of(STATELESS);
        if let Some(roots) = &case.roots {
            let uris = roots.iter().map(|root| world.uri(&format!("vault/{root}")));
            profile = profile.with_roots(&Vec::from_iter(uris));
        }
        let told = transcript(&mut site.user("ana").client(profile));
        for (folder, mark) in MARKS.iter().enumerate() {
            let shown = told.lines().find(|line| line.to_lowercase().contains(mark));
            prop_assert_eq!(
                shown.is_some(),
                case.reaches(folder),
                "{}: {:?}",
                mark,
                shown
            );
        }
        Ok(())
    });
    outcome.unwrap();
}
