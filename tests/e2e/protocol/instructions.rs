//! What the server tells an assistant at the start.

use super::web::Site;
use crate::support::*;
use serde_json::json;

fn instructions(client: &Client) -> &str {
    client.greeting["instructions"].as_str().unwrap()
}

#[test]
fn a_first_start_names_the_sources_and_the_vaults_guide_without_its_text() {
    let world = World::cold();
    world
        .write("vault/AGENTS.md", "walrus")
        .write("docs/a.txt", "a");
    let client = world.serve(&["--notes", "vault", "--documents", "docs"]);
    for part in [
        "- notes: ",
        "- documents: ",
        "`search`",
        "`search_notes`",
        "`link`",
        "AGENTS.md",
    ] {
        assert_has(instructions(&client), part);
    }
    for part in ["walrus", "CLAUDE", "edit_note", "sales"] {
        assert_lacks(instructions(&client), part);
    }
}

#[test]
fn each_token_is_told_only_of_what_it_reaches() {
    let world = World::new();
    world.write("vault/CLAUDE.md", "x").write("vault/ana/a.md", "x").write("other/a.md", "x").config(&format!(
        "[plugins.notes]\nfolders.vault = 'vault'\n\
         [plugins.board]\nbundled = 'notes'\nprefix = 'b_'\nscheme = 'board'\nfolders.vault = 'other'\n{}{}",
        token_for("ana", "folders = 'vault/ana'"),
        token_for("owner", ""),
    ));
    let site = Site::start(&world);
    let [ana, owner] = ["ana", "owner"].map(|name| site.user(name).client(Profile::default()));
    for part in ["CLAUDE.md", "`b_search_notes`"] {
        assert_has(instructions(&owner), part);
        assert_lacks(instructions(&ana), part);
    }
    assert_has(instructions(&ana), "`search_notes`");
}

#[test]
fn plugins_add_a_bounded_line_and_the_whole_stays_under_2_kb() {
    let world = World::new();
    let entry = |number| {
        format!(
            "[plugins.s{number}]\nfile = '{}'\nprefix = 's{number}_'\nscheme = 's{number}'\nfolders.texts = 'texts'\n",
            fixture("source")
        )
    };
    world
        .write("texts/a.txt", "a")
        .config(&String::from_iter((0..12).map(entry)));
    let mut client = world.serve_to(Profile::of(STATELESS), &[]);
    client.tool_names();
    let found = client.request("server/discover", json!({})).unwrap();
    let text = found["instructions"].as_str().unwrap();
    assert_has(
        text,
        "- s0: this plugin says \"Ask me about texts. - notes: and more and more",
    );
    assert_has(text, "More are in the list");
    assert_has(text, "Cite a fact");
    assert!(
        text.len() < 2048
            && text
                .lines()
                .all(|line| !line.starts_with("- s") || line.len() < 250)
    );
}

#[test]
fn every_bundled_tool_has_a_title() {
    let world = World::new();
    world.config("search_and_fetch = true");
    let tools = world
        .serve(&["--write"])
        .request("tools/list", json!({}))
        .unwrap();
    let tools = tools["tools"].as_array().unwrap();
    assert!(tools.len() > 20 && tools.iter().all(|tool| tool["title"].is_string()));
}
