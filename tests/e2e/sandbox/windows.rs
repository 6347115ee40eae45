//! Windows' other names for a file, and files that another program holds.

use super::{files::assert_out_of_reach, rig::*};
use crate::support::*;
use serde_json::json;
use std::{
    fs::{self, File},
    io::Write,
    os::windows::fs::{FileTimesExt, OpenOptionsExt},
    time::{Duration, SystemTime},
};
use windows_sys::Win32::Storage::FileSystem::{FILE_SHARE_READ, GetShortPathNameW};

const GUARDED: &str =
    "folders.data = { path = '.', write = true, exclude = ['Private notes', '*.secret'] }";

/// A world whose grant has something hidden, excluded and protected.
fn guarded() -> World {
    let world = world(GUARDED);
    for path in [
        "a.md",
        ".hidden folder/b.md",
        "Private notes/b.md",
        "key.secret",
        "Open notes/b.md",
    ] {
        world.write(path, "text");
    }
    world
}

/// The last name of a path in its 8.3 form. A drive that makes none gives the long one.
fn short(world: &World, path: &str) -> String {
    let long: Vec<u16> = world
        .path(path)
        .to_str()
        .unwrap()
        .encode_utf16()
        .chain([0])
        .collect();
    let mut short = [0; 1024];
    #[expect(unsafe_code, reason = "the standard library has no short names")]
    // SAFETY: the path ends with a NUL, and the length is the buffer's.
    let length = unsafe { GetShortPathNameW(long.as_ptr(), short.as_mut_ptr(), 1024) };
    let short = String::from_utf16(&short[..length as usize]).unwrap();
    short.rsplit('\\').next().unwrap().into()
}

#[test]
fn backslashes_drives_streams_devices_and_trailing_dots_are_refused() {
    let world = guarded();
    let mut client = world.serve(&[]);
    for (paths, why) in [
        (
            &[
                r"..\x.md",
                r"data\..\config.toml",
                r"Private notes\b.md",
                r"\\?\C:\a",
                r"\a.md",
            ][..],
            "backslash",
        ),
        (
            &[
                "C:/a.md",
                "C:a.md",
                "a.md:stream",
                "key.secret::$DATA",
                "Private notes:$I30:$INDEX_ALLOCATION/b.md",
                "key.s*",
                "key.s<",
            ],
            "none of",
        ),
        (
            &[
                "key.secret.",
                "key.secret ",
                "Private notes./b.md",
                "config.toml. ",
                ".. /x.md",
            ],
            "a dot or a space",
        ),
        (&["NUL", "con.md", "data/aux/a.md", "COM1"], "device"),
        (&["//host/share/a.md"], "absolute"),
        (&["KEY.SECRET", "private NOTES/b.md"], "excluded"),
        (&["Config.TOML", "STATE/cache/x"], "notedock's own"),
    ] {
        paths
            .iter()
            .for_each(|path| assert_out_of_reach(&mut client, path, why));
    }
}

#[test]
fn a_short_name_reaches_what_its_long_name_does_and_no_more() {
    let world = guarded();
    let mut client = world.serve(&[]);
    let listed = client.paths();
    let [hidden, private, key, config, open] = [
        ".hidden folder",
        "Private notes",
        "key.secret",
        "config.toml",
        "Open notes",
    ]
    .map(|path| short(&world, path));
    for path in [
        format!("{hidden}/b.md"),
        format!("{private}/b.md"),
        format!("{private}/new.md"),
        key,
        config,
    ] {
        assert_out_of_reach(&mut client, &path, "denied");
    }
    client.refuses("walk", json!({"path": private}), "denied");
    assert_eq!(
        client.ok("read", json!({"path": format!("{open}/b.md")})),
        "text"
    );

    // A change that is made by a short name may be reported by it.
    let since = client.ok("changes", json!({}))["position"].take();
    world
        .write(&format!("{private}/b.md"), "changed")
        .write(&format!("{open}/b.md"), "changed");
    eventually("the change is seen", || {
        let changes = client.ok("changes", json!({"since": since}));
        column(&changes["changes"], "path").contains(&"Open notes/b.md".into())
    });
    assert_eq!(client.paths(), listed);

    // A long name may look like a short one, but no plugin may make such a one.
    client.refuses(
        "write",
        json!({"path": "1~2.md", "text": ""}),
        "LONGNA~1.MD",
    );
    world.write("1~2.md", "");
    client.ok("write", json!({"path": "1~2.md", "text": "range"}));
    assert_eq!(world.read("1~2.md"), "range");
}

#[test]
fn a_junction_leads_only_where_its_target_is_in_reach() {
    let world = world(WRITE);
    world
        .write("data/.git/config", "")
        .write("data/sub/b.md", "beta");
    for (name, target) in [
        (r"data\out", "outside"),
        (r"data\git", r"data\.git"),
        (r"data\in", r"data\sub"),
    ] {
        let made = world
            .program("cmd")
            .args(["/c", "mklink", "/J", name, target])
            .output();
        assert!(made.unwrap().status.success());
    }
    let mut client = world.serve(&[]);
    for path in ["out/secret.md", "out/new.md", "git/config", "OUT/secret.md"] {
        assert_out_of_reach(&mut client, path, "goes through a link");
    }
    assert_eq!(client.paths(), json!(["a.md", "sub/b.md"]));
    assert_eq!(client.ok("read", json!({"path": "in/b.md"})), "beta");
}

#[test]
fn a_root_narrows_in_every_form_that_clients_give_it() {
    let world = world(READ);
    world.write("data/Long folder/b.md", "");
    let path = world.path("data/Long folder").to_str().unwrap().to_owned();
    let (drive, rest) = (path[..1].to_lowercase(), path[2..].replace('\\', "/"));
    let mut client = world.serve_to(Profile::default().with_roots(&[]), &["--roots", "narrow"]);
    for root in [
        format!("file:///{drive}%3A{rest}"),
        format!("/{drive}:{rest}"),
        format!(r"\\?\{path}"),
        format!("file://127.0.0.1/{drive}${rest}"),
        format!(
            "{}/{}",
            world.uri("data"),
            short(&world, "data/Long folder")
        ),
        path.to_uppercase(),
    ] {
        client.set_roots(std::slice::from_ref(&root));
        assert_eq!(client.paths(), json!(["Long folder/b.md"]), "{root}");
    }
}

#[test]
fn a_write_keeps_the_names_case_and_the_creation_time() {
    let world = world(WRITE);
    let times =
        fs::FileTimes::new().set_created(SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30));
    File::options()
        .write(true)
        .open(world.path("data/a.md"))
        .unwrap()
        .set_times(times)
        .unwrap();
    let created = || {
        world
            .path("data/a.md")
            .metadata()
            .unwrap()
            .created()
            .unwrap()
    };
    // Wine has no creation time, and gives that of the last write.
    let (before, mut client) = (created(), world.serve(&[]));
    client.ok("write", json!({"path": "A.MD", "text": "new"}));
    assert_eq!(
        (names(&world, "data"), world.read("data/a.md")),
        (vec!["a.md".into()], "new".into())
    );
    assert!(created() == before || before > SystemTime::now() - PATIENCE);
}

#[test]
fn a_rename_may_change_only_the_case() {
    let world = world(WRITE);
    world
        .serve(&[])
        .ok("rename", json!({"path": "a.md", "to": "A.md"}));
    assert_eq!(names(&world, "data"), ["A.md"]);
    world.ok(&["undo"]);
    assert_eq!(names(&world, "data"), ["a.md"]);
}

#[test]
fn a_change_waits_briefly_for_a_program_that_holds_the_file() {
    let world = world(WRITE);
    let mut client = world.serve(&[]);
    client.ok("write", json!({"path": "a.md", "text": "first"}));
    let hold = |sharing| {
        File::options()
            .read(true)
            .share_mode(sharing)
            .open(world.path("data/a.md"))
            .unwrap()
    };
    for (sharing, tool, arguments) in [
        (
            FILE_SHARE_READ,
            "write",
            json!({"path": "a.md", "text": "second"}),
        ),
        (0, "write", json!({"path": "a.md", "text": "third"})),
        (
            FILE_SHARE_READ,
            "rename",
            json!({"path": "a.md", "to": "b.md"}),
        ),
    ] {
        let (before, held) = (world.read("data/a.md"), hold(sharing));
        client.refuses(tool, arguments.clone(), "another program may have it open");
        drop(held);
        assert_eq!(
            (names(&world, "data"), world.read("data/a.md")),
            (vec!["a.md".into()], before)
        );

        let held = hold(sharing);
        let call = client.send_call(tool, arguments);
        std::thread::sleep(Duration::from_millis(300));
        drop(held);
        assert_ne!(client.wait(&call).unwrap()["isError"], true);
    }
    assert_eq!(world.read("data/b.md"), "third");
}

#[test]
fn a_save_that_is_under_way_is_not_overwritten() {
    let world = world(WRITE);
    let mut client = world.serve(&[]);
    let mut editor = File::options()
        .append(true)
        .open(world.path("data/a.md"))
        .unwrap();
    client.refuses(
        "write",
        json!({"path": "a.md", "text": "x"}),
        "keeps it open for writing",
    );
    editor.write_all(b" saved").unwrap();
    drop(editor);
    assert_eq!(world.read("data/a.md"), "alpha saved");
}

#[test]
fn connect_writes_where_each_client_reads_on_windows() {
    let packaged = "home/AppData/Local/Packages/Claude_0123456789abc/LocalCache/Roaming/Claude";
    let world = World::new();
    for (client, file) in [
        ("vscode", "home/AppData/Roaming/Code/User/mcp.json"),
        (
            "claude-desktop",
            "home/AppData/Roaming/Claude/claude_desktop_config.json",
        ),
        (
            "claude-desktop",
            &format!("{packaged}/claude_desktop_config.json"),
        ),
    ] {
        fs::create_dir_all(world.path(file).parent().unwrap()).unwrap();
        assert_has(
            &world.ok(&["connect", client, "--install"]),
            "The server works",
        );
        assert_has(&world.read(file), "notedock.exe");
    }
}
