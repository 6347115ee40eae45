//! Whose change an undo takes back.

use super::*;
use crate::support::{SESSIONS, STATELESS, assert_has, assert_lacks, column};

fn notes(tokens: &str) -> World {
    world(&format!(
        "plugins.notes.folders.vault = {{ path = 'data', write = true }}\n{tokens}"
    ))
}

fn create(client: &mut Client, id: &str) {
    client.ok("create_note", json!({"id": id, "text": "new"}));
}

fn exist<const N: usize>(world: &World, ids: [&str; N]) -> [bool; N] {
    ids.map(|id| world.path(&format!("data/{id}.md")).exists())
}

#[track_caller]
fn assert_each_undoes_its_own(world: &World, connect: impl Fn() -> Client) {
    let (mut first, mut second) = (connect(), connect());
    create(&mut first, "a");
    create(&mut second, "b");
    first.ok("undo_change", json!({}));
    assert_has(&first.fails("undo_change", json!({})), "(create_note by ");
    assert_eq!(exist(world, ["a", "b"]), [false, true]);
    second.ok("undo_change", json!({}));
    assert_eq!(exist(world, ["b"]), [false]);
}

#[test]
fn clients_that_are_all_local_undo_only_their_own_changes() {
    let world = notes("");
    let site = Site::start(&world);
    for version in ERAS {
        assert_each_undoes_its_own(&world, || world.serve_to(Profile::of(version), &[]));
    }
    assert_each_undoes_its_own(&world, || site.client(Profile::of(SESSIONS)));

    // Requests with neither a session nor a token cannot be told apart.
    create(&mut site.client(Profile::of(STATELESS)), "c");
    for mut other in [site.client(Profile::of(STATELESS)), world.serve(&[])] {
        assert_has(&other.fails("undo_change", json!({})), "by (local): `c.md`");
    }
}

#[test]
fn a_token_finds_its_change_in_a_new_session_and_two_sessions_keep_theirs_apart() {
    let world = notes(&token("ana", "*", true));
    let site = Site::start(&world);
    let connect = |version| site.user("ana").client(Profile::of(version));
    assert_each_undoes_its_own(&world, || connect(SESSIONS));
    for version in ERAS {
        create(&mut connect(version), "c");
        connect(version).ok("undo_change", json!({}));
        assert_eq!(exist(&world, ["c"]), [false]);
    }
}

#[test]
fn all_the_changes_of_one_token_are_listed_and_taken_back_together() {
    let world = notes(&(token("ana", "*", true) + &token("leaked", "*", true)));
    let site = Site::start(&world);
    let [mut ana, mut thief] =
        ["ana", "leaked"].map(|name| site.user(name).client(Profile::of(STATELESS)));
    create(&mut thief, "a");
    create(&mut ana, "b");
    thief.ok("undo_change", json!({"change": "2"}));
    create(&mut thief, "c");
    let listed = ana.ok("list_changes", json!({}));
    assert_eq!(
        column(&listed["changes"], "who"),
        ["leaked", "leaked", "ana", "leaked"]
    );
    assert_lacks(&world.ok(&["history", "--who", "ana"]), "leaked");

    world.ok(&["undo", "--who", "leaked"]);
    assert_eq!(exist(&world, ["a", "b", "c"]), [false, true, false]);
}
