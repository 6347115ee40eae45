//! Absent is not empty, and a passing error is not a verdict.

use super::*;
use std::fs;

const NOTES: [&str; 3] = ["--notes", "vault", "--write"];
const NOT_MOUNTED: &str = "drive is probably not mounted";

/// Leaves another, empty folder at the vault's path, as unmounting does.
fn unmount(world: &World) {
    patiently(|| fs::rename(world.path("vault"), world.path("drive")));
    world.write("vault/.DS_Store", "");
}

fn mount(world: &World) {
    patiently(|| fs::remove_dir_all(world.path("vault")));
    patiently(|| fs::rename(world.path("drive"), world.path("vault")));
}

#[test]
fn an_empty_mount_point_is_an_error_and_keeps_the_index_and_the_vectors() {
    let world = World::new();
    world
        .write("vault/a.md", "The red car")
        .model("model")
        .config("model = 'model'");
    let index = [&["index"], &NOTES[..]].concat();
    world.ok(&index);
    let mut client = world.serve(&NOTES);
    assert_eq!(client.ok("list_notes", json!({}))["total"], 1);
    unmount(&world);
    assert_has(&client.fails("list_notes", json!({})), NOT_MOUNTED);
    let append = json!({"id": "daily:today", "operation": "append", "text": "x"});
    assert_has(&client.fails("edit_note", append), NOT_MOUNTED);
    assert_has(&world.fails(&index), NOT_MOUNTED);
    assert_eq!(fs::read_dir(world.path("vault")).unwrap().count(), 1);
    mount(&world);
    let report = world.ok(&index);
    assert_has(&report, "1 document; 0 parsed now");
    assert_has(&report, " 0 passages embedded");
    assert_eq!(client.ok("list_notes", json!({}))["total"], 1);
}

#[test]
fn a_vault_that_the_user_emptied_can_be_used_again() {
    let world = World::new();
    let index = [&["index"], &NOTES[..]].concat();
    world.write("vault/a.md", "a").ok(&index);
    fs::remove_file(world.path("vault/a.md")).unwrap();
    assert_has(&world.ok(&index), "0 documents");

    unmount(&world);
    let mut client = world.serve(&NOTES);
    assert_has(
        &client.fails("list_notes", json!({})),
        "notedock index --emptied",
    );
    world.ok(&[&index[..], &["--emptied", "vault"]].concat());
    assert_eq!(client.ok("list_notes", json!({}))["total"], 0);
    client.ok("create_note", json!({"id": "b", "text": "b"}));
}

/// Runs a script with the right to mount, where `notedock` is the binary on `vault/`. None where the
/// system gives no such right.
#[cfg(target_os = "linux")]
fn with_mounts(world: &World, script: &str) -> Option<String> {
    let binary = env!("CARGO_BIN_EXE_notedock");
    let prelude = format!(
        "exec 2>&1; notedock() {{ '{binary}' --config config.toml --state-dir state --notes vault --write \"$@\"; }}"
    );
    let run = |script: &str| {
        world
            .program("unshare")
            .args(["-rm", "sh", "-c", script])
            .output()
            .ok()
    };
    run("mount -t tmpfs none .").filter(|tried| tried.status.success())?;
    Some(String::from_utf8_lossy(&run(&format!("{prelude}\n{script}"))?.stdout).into())
}

#[cfg(target_os = "linux")]
#[test]
fn a_drive_inside_the_vault_keeps_its_notes_while_it_is_not_mounted() {
    let world = World::new();
    world.write("vault/a.md", "a");
    let script = "mkdir vault/usb; mount -t tmpfs none vault/usb; echo walrus > vault/usb/b.md
        notedock index; umount vault/usb; notedock index
        notedock call create_note id=usb/new/c text=c; echo left: $(ls vault/usb).";
    if let Some(output) = with_mounts(&world, script) {
        assert_has(&output, "2 documents; 0 parsed now, 1 skipped");
        assert_eq!(output.matches(NOT_MOUNTED).count(), 2, "{output}");
        assert_has(&output, "left: .");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_state_disk_gives_a_plain_message() {
    let world = World::new();
    world.write("vault/a.md", "a");
    let script =
        "mkdir state/cache/data; mount -t tmpfs -o size=1m none state/cache/data; notedock index
        cat /dev/zero > state/cache/data/filler; echo walrus > vault/a.md; notedock call list_notes
        rm state/cache/data/filler; notedock call search_notes query=walrus";
    if let Some(output) = with_mounts(&world, script) {
        assert_has(&output, "the state folder's disk is full");
        assert_lacks(&output, "IoError");
        assert_has(&output, r#""total": 1"#);
    }
}

#[test]
fn a_parse_that_ran_out_of_time_is_tried_again_and_the_last_good_version_stays() {
    let world = texts(&[("a.txt", "otter")], "limits.time = '2s'");
    let mut client = world.serve(&[]);
    assert_eq!(hits(&mut client, "otter"), 1);
    world.write("texts/a.txt", "!wait\nbadger");
    let mut reply = Value::Null;
    eventually("it is named", || {
        reply = search(&mut client, "otter");
        reply["notice"].is_string()
    });
    assert_eq!(column(&reply["hits"], "id"), ["text://a.txt"]);
    assert_has(
        reply["notice"].as_str().unwrap(),
        "limits.time). Its last readable version is used",
    );
    let fetched = client.ok("fetch", json!({"id": "text://a.txt"}));
    assert_has(fetched["notice"].as_str().unwrap(), "last readable version");

    world.write("texts/go", "");
    eventually("the new version is in", || hits(&mut client, "badger") == 1);
    assert_eq!(search(&mut client, "otter")["hits"], json!([]));
    assert_eq!(search(&mut client, "badger")["notice"], Value::Null);
}

#[test]
fn index_tries_a_parse_again_that_ran_out_of_time() {
    let world = texts(&[("a.txt", "!wait\notter")], "limits.time = '2s'");
    assert_has(
        &world.ok(&["index"]),
        "0 documents; 1 parsed now, 1 skipped",
    );
    assert_has(
        &world.write("texts/go", "").ok(&["index"]),
        "1 document; 1 parsed now, 0 skipped",
    );
}

#[cfg(unix)]
#[test]
fn files_that_were_due_while_the_folder_was_away_are_not_skipped() {
    let world = texts(&[], "");
    // Every parser that can run at once waits in one of the first batches.
    for number in 0..400 {
        let order = if number < 256 { "!wait\n" } else { "" };
        world.write(&format!("texts/{number:03}.txt"), format!("{order}otter"));
    }
    let mut client = world.serve(&[]);
    let mut params = json!({"name": "count_documents", "arguments": {}});
    params["_meta"] = json!({"progressToken": "count"});
    let id = client.send("tools/call", params);
    eventually("indexing has begun", || {
        client.notification("notifications/progress")["total"] == 400.0
    });
    fs::rename(world.path("texts"), world.path("away")).unwrap();
    world.write("away/go", "");
    assert_has(&client.wait(&id).unwrap().to_string(), "granted folder");
    fs::rename(world.path("away"), world.path("texts")).unwrap();
    eventually("all are in", || {
        client.ok("count_documents", json!({})) == "400"
    });
}

#[test]
fn a_settings_file_that_is_saved_with_the_same_bytes_has_nothing_parsed() {
    let world = World::new();
    let index = [&["index"], &NOTES[..]].concat();
    world
        .write("vault/a.md", "a")
        .write("vault/.obsidian/app.json", "{}")
        .ok(&index);
    fs::remove_file(world.path("vault/.obsidian/app.json")).unwrap();
    assert_has(
        &world.write("vault/.obsidian/app.json", "{}").ok(&index),
        " 0 parsed now",
    );
}

#[cfg(target_os = "linux")]
#[test]
fn files_that_are_only_in_the_cloud_are_counted_and_not_read() {
    let world = texts(&[("a.txt", "otter"), ("b.txt", "otter")], "");
    world.ok(&["index"]);
    // As an SMB share shows a file that is recalled when it is read.
    for name in ["texts/b.txt", "texts/c.txt"] {
        fs::File::create(world.path(name))
            .unwrap()
            .set_len(9000)
            .unwrap();
        if xattr::set(
            world.path(name),
            "user.cifs.dosattrib",
            &0x40_0000_u32.to_ne_bytes(),
        )
        .is_err()
        {
            return;
        }
    }
    let report = world.ok(&["index"]);
    assert_has(&report, "2 documents; 0 parsed now");
    assert_has(&report, "2 files are only in the cloud");
    assert_has(
        &search(&mut world.serve(&[]), "otter")["notice"].to_string(),
        "download = true",
    );
    world.config(&(world.read("config.toml") + "folders.texts.download = true"));
    let report = world.ok(&["index"]);
    assert_has(&report, "2 parsed now");
    assert_lacks(&report, "cloud");
}
