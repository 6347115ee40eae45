//! Notes that are not UTF-8: the guess, its hint, and the setting that overrides it.

use super::*;
use crate::support::{assert_has, assert_lacks};
use encoding_rs::{EUC_KR, GBK};

fn set_encoding(world: &World, name: &str) {
    world.config(&format!(
        "[plugins.notes]\nfolders.vault = 'vault'\nsettings.encoding = '{name}'\n"
    ));
}

#[test]
fn every_reply_about_a_guessed_note_names_the_setting() {
    let world = vault(&[("b.md", "배송")]);
    world.write("vault/a.md", EUC_KR.encode("환불").0);
    let mut client = world.serve(&["--notes", "vault", "--write", "--lang", "ko"]);
    let read = client.ok("read_note", json!({"id": "a"}));
    assert_eq!(read["text"], "환불");
    let append = json!({"id": "a", "operation": "append", "text": "끝"});
    for reply in [
        read,
        search(&mut client, "환불"),
        client.ok("edit_note", append),
    ] {
        assert_has(reply["notice"].as_str().unwrap(), "guessed to be CP949");
        assert_has(reply["notice"].as_str().unwrap(), "`settings.encoding`");
    }
    assert_lacks(&search(&mut client, "배송").to_string(), "guessed");
}

#[cfg(target_os = "linux")]
#[test]
fn the_locales_region_decides_a_short_note() {
    for (locale, encoding, text) in [
        ("zh_CN.UTF-8", GBK, "# 日记"),
        ("zh_TW.UTF-8", encoding_rs::BIG5, "# 日記"),
        (
            "en_GB.UTF-8",
            encoding_rs::WINDOWS_1252,
            "Lunch £12, taxi £8",
        ),
    ] {
        let world = vault(&[]);
        world.write("vault/a.md", encoding.encode(text).0);
        let mut read = world.command(&["call", "read_note", "id=a", "--notes", "vault"]);
        let output = read.env("LANG", locale).output().unwrap();
        assert_has(&String::from_utf8_lossy(&output.stdout), text);
    }
}

#[test]
fn the_setting_names_the_encoding_of_what_is_not_utf8_and_edits_keep_every_byte() {
    let wide = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    for (name, stored, text, added) in [
        (
            "cp936",
            GBK.encode("日记\n").0.into(),
            "日记\n",
            b"end\n".to_vec(),
        ),
        ("utf-16le", wide("plan\n"), "plan\n", wide("end\n")),
        (
            "utf-8",
            [b"\xff", "메모\n".as_bytes()].concat(),
            "\u{fffd}메모\n",
            b"end\n".to_vec(),
        ),
    ] {
        let world = vault(&[("plain.md", "메모")]);
        set_encoding(world.write("vault/a.md", &stored), name);
        let mut client = world.serve(&WRITABLE);
        let read = client.ok("read_note", json!({"id": "a"}));
        assert_eq!(read["text"], text);
        assert_lacks(&read.to_string(), "guessed");
        assert_eq!(
            client.ok("read_note", json!({"id": "plain"}))["text"],
            "메모"
        );
        client.ok(
            "edit_note",
            json!({"id": "a", "operation": "append", "text": "end"}),
        );
        assert_eq!(
            fs::read(world.path("vault/a.md")).unwrap(),
            [stored, added].concat()
        );
    }
}

#[test]
fn a_note_that_cannot_be_decoded_names_the_cause_and_is_not_edited() {
    for (name, cause) in [
        ("", "UTF-16 with no byte order mark"),
        ("klingon", "names no encoding"),
    ] {
        let world = vault(&[("a.md", "p\0l\0a\0n\0")]);
        set_encoding(&world, name);
        let mut client = world.serve(&WRITABLE);
        assert_has(
            &client.ok("read_note", json!({"id": "a"})).to_string(),
            cause,
        );
        let append = json!({"id": "a", "operation": "append", "text": "end"});
        assert_has(&client.fails("edit_note", append), cause);
        assert_has(&search(&mut client, "plan").to_string(), cause);
    }
}
