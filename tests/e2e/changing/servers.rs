//! Several servers on one index.

use super::*;

#[test]
fn servers_with_different_languages_parse_only_the_file_that_was_saved() {
    let world = texts(&[("plain.txt", "otter")], "");
    for number in 0..200 {
        world.write(&format!("texts/{number}.txt"), "!lang");
    }
    let mut clients = [["--lang", "ko"], ["--lang", "en"]].map(|flags| world.serve(&flags));
    let mut save = |word: &str| {
        world.write("texts/plain.txt", word);
        for client in &mut clients {
            eventually("the save is found", || hits(client, word) == 1);
        }
        parses(&world)
    };
    let settled = ["badger", "heron", "marten"].map(&mut save)[2];
    // Parsing the 200 again would take four calls.
    assert!(save("stoat") - settled < 4);
    assert_eq!(
        clients[0].ok("fetch", json!({"id": "text://7.txt"}))["text"],
        "ko"
    );
}

#[test]
fn a_checkout_under_four_servers_is_parsed_about_once() {
    let world = texts(&[("first.txt", "otter")], "");
    let mut clients = [(); 4].map(|()| world.serve(&[]));
    for client in &mut clients {
        client.tool_names();
        assert_eq!(hits(client, "otter"), 1);
    }
    for number in 0..640 {
        world.write(&format!("staged/{number}.txt"), "otter");
    }
    let before = parses(&world);
    std::fs::rename(world.path("staged"), world.path("texts/new")).unwrap();
    for client in &mut clients {
        eventually("all are in", || {
            client.ok("count_documents", json!({})) == "641"
        });
    }
    assert_eq!(parses(&world) - before, 10);
}

#[cfg(unix)]
#[test]
fn a_suspended_server_with_the_lock_holds_up_no_other() {
    let world = texts(&[("a.txt", "otter")], "limits.time = '10m'");
    let mut holder = world.serve(&[]);
    assert_eq!(hits(&mut holder, "otter"), 1);
    world.write("texts/b.txt", "!wait\notter");
    holder.send_call("count_documents", json!({}));
    let cache = std::fs::read_dir(world.path("state/cache/data/source"))
        .unwrap()
        .next();
    let lock = cache.unwrap().unwrap().path().join("index.lock");
    eventually("it has the lock", || {
        std::fs::File::open(&lock).unwrap().try_lock().is_err()
    });
    let id = rustix::process::Pid::from_child(&holder.server().child);
    rustix::process::kill_process(id, rustix::process::Signal::STOP).unwrap();

    let mut other = world.serve(&[]);
    let reply = search(&mut other, "otter");
    assert_eq!(column(&reply["hits"], "id"), ["text://a.txt"]);
    assert_has(reply["notice"].as_str().unwrap(), "has stopped running");
    world.write("texts/go", "");
    rustix::process::kill_process(id, rustix::process::Signal::CONT).unwrap();
    eventually("both are found", || hits(&mut other, "otter") == 2);
}
