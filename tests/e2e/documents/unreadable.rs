//! Files that cannot be read.

use super::*;

#[track_caller]
fn assert_named(said: &str, name: &str, why: &str) {
    let line = said
        .lines()
        .find(|line| line.contains(&format!(" {name}: ")));
    assert_has(
        line.unwrap_or_else(|| panic!("{name} is not in {said}")),
        why,
    );
}

#[test]
fn a_damaged_file_of_each_format_is_named_and_the_good_ones_are_found() {
    let world = world_with(&[]);
    let good = [
        ("pdf", file("report.pdf"), "quartermaster"),
        ("docx", file("report.docx"), "quartermaster"),
        ("pptx", file("talk.pptx"), "catamarans"),
        ("xlsx", file("budget.xlsx"), "windlass"),
        ("hwp", hwp::file(hwp::COMPRESSED), "등대"),
        ("hwpx", built::hwpx(), "등대"),
        ("epub", built::epub(), "albatross"),
        ("enex", built::ENEX.into(), "sextant"),
        ("html", "<p>Anchor</p>".into(), "anchor"),
        ("txt", "Anchor".into(), "anchor"),
        ("org", "* Anchor".into(), "anchor"),
    ];
    for (extension, bytes, _) in &good {
        let bad = match *extension {
            // Half of a text is a text still.
            "html" | "txt" | "org" => (0..=255).collect(),
            _ => bytes[..bytes.len() / 3].to_vec(),
        };
        world.write(&format!("docs/good.{extension}"), bytes);
        world.write(&format!("docs/bad.{extension}"), bad);
    }
    let said = world.ok(&["index", "--documents", "docs"]);
    let mut client = world.serve(&FLAGS);
    for (extension, _, word) in good {
        assert_named(&said, &format!("bad.{extension}"), "damaged");
        assert_lacks(&said, &format!("good.{extension}"));
        let ids = column(&client.ok("search", json!({"query": word}))["hits"], "id");
        let own = format!("doc://good.{extension}");
        assert!(
            ids.iter().any(|id| id.trim_end_matches("/1") == own),
            "{own} in {ids:?}"
        );
    }
}

#[test]
fn the_reason_is_given_by_index_doctor_and_search_and_kept_until_the_file_changes() {
    let world = world_with(&["locked.pdf", "scan.pdf"]);
    let huge = std::fs::File::create(world.path("docs/huge.pdf")).unwrap();
    huge.set_len(200 << 20).unwrap();
    let index = || world.ok(&["index", "--documents", "docs"]);
    let (first, doctor) = (index(), world.ok(&["doctor", "--documents", "docs"]));
    let found = world
        .serve(&FLAGS)
        .ok("search", json!({"query": "harbour"}));
    for (name, why) in [
        ("locked.pdf", "password"),
        ("scan.pdf", "OCR is off"),
        ("huge.pdf", "limits.file_size"),
    ] {
        assert_named(&first, name, why);
        assert_named(&doctor, name, why);
        assert_in_order(found["notice"].as_str().unwrap(), &[name, why]);
    }
    assert_has(&index(), "0 parsed now, 3 skipped");
    world.write("docs/locked.pdf", file("report.pdf"));
    assert_has(&index(), "2 documents; 1 parsed now, 2 skipped");
}

#[test]
fn locked_and_older_files_are_told_from_damaged_ones() {
    let world = world_with(&[]);
    let mut book = built::unzip(&built::epub());
    let list = "<encryption><CipherReference URI='book/a.xhtml'/></encryption>";
    book.push(("META-INF/encryption.xml".into(), list.into()));
    let files = [
        (
            "a.docx",
            built::compound(&[("EncryptedPackage", b"?")]),
            "password",
        ),
        (
            "b.docx",
            built::compound(&[("WordDocument", b"?")]),
            "Word 95",
        ),
        (
            "a.hwp",
            hwp::file(hwp::COMPRESSED | hwp::PASSWORD),
            "password",
        ),
        ("b.hwp", "HWP Document File V3.00".into(), "HWP 3"),
        ("a.epub", built::zip(&book), "DRM"),
    ];
    for (name, bytes, _) in &files {
        world.write(&format!("docs/{name}"), bytes);
    }
    let said = world.ok(&["index", "--documents", "docs"]);
    for (name, _, why) in files {
        assert_named(&said, name, why);
    }
}

#[test]
fn an_archive_that_unpacks_past_the_limit_is_stopped() {
    let world = world_with(&[]);
    let spaces = vec![b' '; 65 << 20];
    let bomb = built::zip(&[("word/document.xml", &spaces)]);
    for extension in ["docx", "pptx", "xlsx", "hwpx", "epub"] {
        world.write(&format!("docs/bomb.{extension}"), &bomb);
    }
    let section = built::deflate(&spaces);
    world.write(
        "docs/bomb.hwp",
        hwp::with_section(hwp::COMPRESSED, "BodyText/Section0", &section),
    );
    // This one declares a size of 1,000 bytes, in its header and in the directory.
    let (mut liar, size) = (bomb.clone(), (spaces.len() as u32).to_le_bytes());
    for at in memchr::memmem::find_iter(&bomb, &size) {
        liar[at..at + 4].copy_from_slice(&1000u32.to_le_bytes());
    }
    world.write("docs/liar.docx", liar);
    let said = world.ok(&["index", "--documents", "docs"]);
    assert_eq!(said.matches("unpacks to more than").count(), 6, "{said}");
    assert_named(&said, "liar.docx", "larger than its declared");
}

#[test]
fn the_configs_limits_win_over_the_plugins_defaults() {
    let world = world_with(&["report.pdf"]);
    for config in [
        "limits.file_size = '10KiB'",
        "[plugins.documents]\nlimits.file_size = '10KiB'",
    ] {
        let said = world.config(config).ok(&["index", "--documents", "docs"]);
        assert_named(&said, "report.pdf", "limits.file_size");
    }
}
