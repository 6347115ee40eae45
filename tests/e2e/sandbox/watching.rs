//! The journal of a granted folder follows the disk, however that changes.

use super::rig::*;
use crate::support::*;
use serde_json::{Value, json};
use std::{collections::BTreeSet, fs};

/// Keeps a list of files by the journal alone, as an indexer does.
struct Follower {
    client: Client,
    position: Value,
    files: BTreeSet<String>,
}

impl Follower {
    fn start(world: &World) -> Self {
        let mut client = world.serve(&[]);
        let position = client.ok("changes", json!({}))["position"].take();
        let files = serde_json::from_value(client.paths()).unwrap();
        Self {
            client,
            position,
            files,
        }
    }

    #[track_caller]
    fn sees(&mut self, expected: &[impl AsRef<str>]) {
        let expected: BTreeSet<String> = expected.iter().map(|path| path.as_ref().into()).collect();
        eventually("the journal matches the disk", || {
            let mut news = self.client.ok("changes", json!({"since": self.position}));
            self.position = news["position"].take();
            for change in news["changes"].as_array().unwrap() {
                let path = change["path"].as_str().unwrap();
                match change["kind"] == "removed" {
                    true => self.files.remove(path),
                    false => self.files.insert(path.into()),
                };
            }
            self.files == expected
        });
    }
}

fn rename(world: &World, from: &str, to: &str) {
    patiently(|| fs::rename(world.path(from), world.path(to)));
}

#[test]
fn moved_folders_are_followed_by_events_and_by_polling() {
    for poll in [false, true] {
        let world = world(&format!(
            "folders.data = {{ path = 'data', poll = {poll} }}"
        ));
        let mut follower = Follower::start(world.write("data/one/deep/b.md", ""));
        rename(&world, "data/one", "data/two");
        world.write("data/.git/index", "");
        follower.sees(&["a.md", "two/deep/b.md"]);
        world
            .write("data/two/deep/c.md", "")
            .write("data/one/deep/d.md", "");
        follower.sees(&["a.md", "one/deep/d.md", "two/deep/b.md", "two/deep/c.md"]);
        rename(&world, "data/two", "gone");
        rename(&world, "outside", "data/in");
        follower.sees(&["a.md", "in/secret.md", "one/deep/d.md"]);
    }
}

#[test]
fn a_name_that_changes_only_its_case_is_listed_once() {
    let world = world(READ);
    let mut follower = Follower::start(world.write("data/sub/b.md", ""));
    // In two steps, as Wine takes no other.
    for (from, to) in [("data/a.md", "data/A.md"), ("data/sub", "data/Sub")] {
        rename(&world, from, "data/between");
        rename(&world, "data/between", to);
    }
    follower.sees(&["A.md", "Sub/b.md"]);
}

#[cfg(unix)]
#[test]
fn a_folder_that_is_replaced_or_comes_back_is_followed() {
    let world = world("");
    world
        .write("drive/vault/a.md", "")
        .config(&config("folders.data = 'drive/vault'"));
    let mut follower = Follower::start(&world);
    for (moved, away) in [("drive/vault", "old-vault"), ("drive", "old-drive")] {
        rename(&world, moved, away);
        world.write("drive/vault/sub/b.md", "");
        follower.sees(&["sub/b.md"]);
        fs::remove_dir_all(world.path(away)).unwrap();
        world.write("drive/vault/sub/c.md", "");
        follower.sees(&["sub/b.md", "sub/c.md"]);
    }
    fs::remove_dir_all(world.path("drive")).unwrap();
    follower
        .client
        .refuses("walk", json!({}), "cannot open the granted folder");
    world.write("drive/vault/d.md", "");
    follower.sees(&["d.md"]);
    world.write("drive/vault/e.md", "");
    follower.sees(&["d.md", "e.md"]);
}

#[cfg(unix)]
#[test]
fn changes_are_found_after_the_systems_queue_overflowed() {
    use rustix::process::{Pid, Signal, kill_process};
    let world = world(READ);
    let mut follower = Follower::start(&world);
    let server = Pid::from_child(&follower.client.server().child);
    kill_process(server, Signal::STOP).unwrap();
    // Linux keeps 16,384 events, and opening a file is one. Only equal neighbours are merged.
    world.write("data/b.md", "");
    for path in ["data/a.md", "data/b.md"].iter().cycle().take(20_000) {
        fs::File::open(world.path(path)).unwrap();
    }
    world.write("data/late/c.md", "");
    kill_process(server, Signal::CONT).unwrap();
    follower.sees(&["a.md", "b.md", "late/c.md"]);
}
