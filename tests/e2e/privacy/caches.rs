//! Deleted and excluded text leaves every cache, and caches that are in use stay.

use super::*;
use std::{
    fs,
    path::PathBuf,
    time::{Duration, SystemTime},
};

/// Titles are stored as they are, so a search of the files' bytes finds them.
const MARKS: [&str; 3] = ["Zqdeletedx", "Jwexcludedy", "Vkreplacedz"];

fn vault() -> World {
    let world = World::new();
    for number in 0..20 {
        world.write(
            &format!("vault/work/{number}.md"),
            format!("# Note {number}"),
        );
    }
    for (name, mark) in ["deleted", "excluded", "replaced"].iter().zip(MARKS) {
        world.write(&format!("vault/work/{name}.md"), format!("# {mark}"));
    }
    configure(&world, "");
    world
}

fn configure(world: &World, exclude: &str) {
    world.config(&format!(
        "[plugins.notes]\nfolders.vault = {{ path = 'vault', exclude = [{exclude}] }}"
    ));
}

fn cached_marks(world: &World) -> Vec<&'static str> {
    let files = walkdir::WalkDir::new(world.path("state/cache/data"))
        .into_iter()
        .flatten();
    let texts: Vec<_> = files
        .filter_map(|file| Some(String::from_utf8_lossy(&fs::read(file.path()).ok()?).into_owned()))
        .collect();
    let is_cached = |mark: &&str| texts.iter().any(|text| text.contains(mark));
    MARKS.into_iter().filter(is_cached).collect()
}

fn index_under(world: &World, root: &str) {
    let profile = Profile::default().with_roots(&[world.uri(root)]);
    world.serve_to(profile, &[]).ok("list_notes", json!({}));
}

fn indexes(world: &World) -> Vec<PathBuf> {
    let caches = fs::read_dir(world.path("state/cache/data/notes")).unwrap();
    caches.map(|cache| cache.unwrap().path()).collect()
}

fn delete_and_replace(world: &World) {
    fs::remove_file(world.path("vault/work/deleted.md")).unwrap();
    world.write("vault/work/replaced.md", "# Harmless");
}

#[test]
fn index_takes_deleted_replaced_and_excluded_text_out_of_every_cache() {
    let world = vault();
    index_under(&world, "vault/work");
    world.ok(&["index"]);
    assert_eq!(cached_marks(&world), MARKS);
    delete_and_replace(&world);
    world.ok(&["index"]);
    assert_eq!(cached_marks(&world), [MARKS[1]]);
    configure(&world, "'excluded.md'");
    assert_has(&world.ok(&["index"]), "21 documents");
    assert_eq!(cached_marks(&world), [""; 0]);
}

#[test]
fn a_running_server_does_the_same_by_itself() {
    let world = vault();
    index_under(&world, "vault/work");
    let mut client = world.serve(&[]);
    client.tool_names();
    client.ok("list_notes", json!({}));
    assert_eq!(cached_marks(&world), MARKS);
    delete_and_replace(&world);
    configure(&world, "'excluded.md'");
    eventually("the text is gone", || cached_marks(&world).is_empty());
    assert_eq!(client.ok("list_notes", json!({}))["total"], 21);
}

#[test]
fn a_plugins_own_cache_goes_when_an_exclusion_is_added() {
    let world = vault();
    let probe = |exclude| {
        let (file, grant) = (
            fixture("probe"),
            format!("{{ path = 'vault', exclude = [{exclude}] }}"),
        );
        world.config(&format!(
            "{NO_BUNDLED}[plugins.probe]\nfile = '{file}'\nfolders.data = {grant}"
        ));
    };
    probe("");
    let statements = format!(
        "statements=[\"CREATE TABLE kept AS SELECT '{}'\"]",
        MARKS[1]
    );
    world.ok(&["call", "execute", &statements]);
    world.ok(&["index"]);
    assert_eq!(cached_marks(&world), [MARKS[1]]);
    probe("'excluded.md'");
    world.ok(&["index"]);
    assert_eq!(cached_marks(&world), [""; 0]);
}

#[test]
fn an_index_that_was_not_used_for_long_is_removed() {
    let world = vault();
    index_under(&world, "vault/work");
    let old = indexes(&world).remove(0);
    world.ok(&["index"]);
    let in_use = fs::File::options()
        .write(true)
        .open(old.join("in-use"))
        .unwrap();
    in_use
        .set_modified(SystemTime::now() - Duration::from_secs(400 * 86_400))
        .unwrap();
    drop(in_use);
    world.ok(&["call", "list_notes"]);
    assert!(!old.exists() && indexes(&world).len() == 1);
}

#[test]
fn project_folders_do_not_evict_the_vaults_index_and_vectors() {
    let world = vault();
    let folders: Vec<_> = (0..10)
        .map(|number| format!("vault/project {number}"))
        .collect();
    for folder in &folders {
        world.write(&format!("{folder}/a.md"), "The red car");
    }
    world.model("model").ok(&["index", "--model", "model"]);
    folders
        .iter()
        .for_each(|folder| index_under(&world, folder));
    assert_eq!(indexes(&world).len(), 9);
    let report = world.ok(&["index", "--model", "model"]);
    assert_has(&report, " 0 parsed now");
    assert_has(&report, " 0 passages embedded now");
}
