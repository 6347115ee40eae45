//! `model add`, `model remove` and `--model`. `.ci/meaning` downloads the real one.

use crate::support::{FilesSite, World, assert_has, assert_lacks, raw_answer};
use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
};

const MODEL: &str = "granite-embedding-107m-multilingual";

/// A hub on loopback that gives every request this answer.
fn hub(answer: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .find(String::is_empty);
            stream.write_all(answer.as_bytes()).ok();
        }
    });
    address
}

#[test]
fn a_broken_download_installs_nothing() {
    let ok = |length: usize, sent: usize| {
        format!(
            "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{}",
            "x".repeat(sent)
        )
    };
    for (answer, cause) in [
        (ok(697, 697), "SHA-256"),
        (ok(9000, 9000), "larger than 697"),
        (ok(10, 10), "ended after 10 of 697"),
        (ok(697, 10), "config.json"),
        ("HTTP/1.1 403 No\r\ncontent-length: 0\r\n\r\n".into(), "403"),
    ] {
        let world = World::new();
        let ran = world
            .command(&["model", "add"])
            .env("HF_ENDPOINT", hub(answer))
            .output()
            .unwrap();
        assert!(!ran.status.success());
        assert_has(&String::from_utf8_lossy(&ran.stderr), cause);
        let left = fs::read_dir(world.path("state/models")).unwrap();
        let left = Vec::from_iter(left.map(|entry| entry.unwrap().file_name()));
        assert_eq!(left, [format!("{MODEL}.partial").as_str()]);
        assert_eq!(world.read("config.toml"), "");
    }
}

#[test]
fn the_next_run_goes_on_where_a_download_stopped_and_starts_over_if_that_was_damaged() {
    let (world, site) = (World::new(), FilesSite::start());
    let path = format!("/ibm-granite/{MODEL}/resolve/main/config.json");
    let add = || {
        let mut command = world.command(&["model", "add"]);
        let ran = command.env("HF_ENDPOINT", site.url("")).output().unwrap();
        String::from_utf8(ran.stderr).unwrap()
    };
    let whole = raw_answer("200 OK", &[b'x'; 697]);
    site.put_once(&path, &whole[..whole.len() - 97]);
    site.put_once(&path, raw_answer("429 Busy\r\nretry-after: 3600", b""));
    assert_has(&add(), "asks to wait");
    // The login page of a network must not cost what has arrived.
    let page = raw_answer("200 OK\r\ncontent-type: text/html", &[b'<'; 650]);
    site.put_once(&path, page);
    assert_has(&add(), "a web page");

    let earlier = site.heads().len();
    // This server gives no more than 50 bytes at a time.
    for (first, last) in [(600, 649), (650, 696)] {
        let head = format!("206 Part\r\ncontent-range: bytes {first}-{last}/697");
        site.put_once(&path, raw_answer(&head, &vec![b'x'; last + 1 - first]));
    }
    site.put_once(&path, whole);
    assert_has(&add(), "SHA-256");
    let heads = site.heads().split_off(earlier);
    let heads = Vec::from_iter(heads.iter().filter(|head| head.contains(&path)));
    assert_has(heads[0], "range: bytes=600-");
    assert_has(heads[1], "range: bytes=650-");
    assert_lacks(heads[2], "range");
}

#[test]
fn remove_deletes_the_download_and_never_a_folder_of_the_users() {
    let world = World::new();
    world
        .model("own")
        .model("state/models/one")
        .config("# mine\nlang = 'ko'\nmodel = 'own'\n");
    world.ok(&["index"]);
    assert_has(&world.ok(&["doctor"]), "search by meaning is on");
    assert_has(
        &world.ok(&["connect", "cursor", "--model", "own"]),
        "--model",
    );
    world.ok(&["model", "remove"]);
    assert_eq!(world.read("config.toml"), "# mine\nlang = 'ko'\n");
    let exists = ["own/config.json", "state/models", "state/cache/vectors"]
        .map(|path| world.path(path).exists());
    assert_eq!(exists, [true, false, false]);
    assert_has(&world.ok(&["doctor"]), "notedock model add");
}

#[test]
fn an_empty_prompt_for_documents_holds_and_one_that_is_not_pooled_is_refused() {
    let world = World::new();
    world.model("model").write("line", "otter");
    let embed = |settings: &str| {
        world.write("model/config_sentence_transformers.json", settings);
        let mut command = world.command(&["model", "embed", "--model", "model"]);
        let ran = command
            .stdin(fs::File::open(world.path("line")).unwrap())
            .output()
            .unwrap();
        String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap()
    };
    let plain = embed("{}");
    assert_has(&plain, "vector");
    let default = r#"{"prompts": {"query": "find "}, "default_prompt_name": "query"}"#;
    assert_ne!(embed(default), plain);
    world.write("model/tokenizer_config.json", r#"{"do_lower_case": null}"#);
    let own = default.replace("\"find \"", r#""find ", "document": "", "other": null"#);
    assert_eq!(embed(&own), plain);
    let pooling = r#"{"pooling_mode_mean_tokens": true, "include_prompt": false}"#;
    world.write("model/1_Pooling/config.json", pooling);
    assert_has(&embed(default), "include_prompt");
    assert_has(&embed("{}"), "vector");
}

#[test]
fn a_folder_that_cannot_run_is_refused_by_name() {
    let spoil = |file: &str, contents: &dyn Fn(Vec<u8>) -> Vec<u8>| {
        let (world, path) = (World::new(), format!("model/{file}"));
        let before = fs::read(world.model("model").path(&path)).unwrap_or_default();
        let said = world
            .write(&path, contents(before))
            .fails(&["index", "--model", "model"]);
        assert_lacks(&said, "panicked");
        said
    };
    let replace = |old: &'static str, new: &'static str| {
        move |bytes: Vec<u8>| String::from_utf8(bytes).unwrap().replace(old, new).into()
    };
    assert_has(
        &spoil("config.json", &replace("\"bert\"", "\"mpnet\"")),
        "`mpnet`",
    );
    assert_has(
        &spoil(
            "config.json",
            &replace("\"hidden_size\":32", "\"hidden_size\":64"),
        ),
        "does not have the size",
    );
    assert_has(
        &spoil("config.json", &replace("heads\":2", "heads\":0")),
        "do not fit",
    );
    assert_has(
        &spoil("modules.json", &|_| {
            br#"[{"path": "2", "type": "models.Dense"}]"#.into()
        }),
        "`Dense`",
    );
    assert_has(
        &spoil("model.safetensors", &|bytes| {
            bytes[..bytes.len() - 9].into()
        }),
        "cut short",
    );
    assert_has(
        &spoil("model.safetensors", &|_| b"version https://git-lfs".into()),
        "Git LFS",
    );
    assert_has(
        &spoil("tokenizer.json", &|_| b"{}".into()),
        "tokenizer.json",
    );
}
