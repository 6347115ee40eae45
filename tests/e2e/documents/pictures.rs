//! Pages as images, and scans with OCR and without it.

use super::*;
use base64::prelude::*;

fn image(client: &mut Client, id: &str, place: &str) -> Vec<u8> {
    let reply = client.call("fetch", json!({"id": id, "place": place, "image": true}));
    let mut content = reply["content"].as_array().unwrap().iter();
    let image = content
        .find(|part| part["type"] == "image")
        .unwrap_or_else(|| panic!("{reply}"));
    let data = image["data"].as_str().unwrap();
    assert!(data.len() < 1_000_000);
    BASE64_STANDARD.decode(data).unwrap()
}

#[test]
fn a_page_comes_as_an_image_unless_it_is_out_of_reach() {
    let world = world_with(&["report.pdf", "report.docx"]);
    world.write("docs/open/a.txt", "a");
    let mut client = world.serve(&FLAGS);
    let [first, second] =
        ["page 1", "page 2"].map(|place| image(&mut client, "doc://report.pdf", place));
    assert!(first.starts_with(b"\x89PNG") && first != second);
    let asked = |id: &str, place: &str| json!({"id": id, "place": place, "image": true});
    assert_has(
        &client.fails("fetch", asked("doc://report.pdf", "page 99")),
        "page",
    );
    assert_has(
        &client.fails("fetch", asked("doc://report.docx", "")),
        "PDF",
    );
    let mut range = asked("doc://report.pdf", "page 1");
    range["until"] = "page 2".into();
    assert_has(&client.call("fetch", range).to_string(), "only the first");

    let profile = Profile::default().with_roots(&[world.uri("docs/open")]);
    world
        .serve_to(profile, &FLAGS)
        .fails("fetch", asked("doc://report.pdf", "page 1"));
}

#[test]
fn without_ocr_a_scan_is_marked_counted_and_named() {
    let world = world_with(&["scan.pdf"]);
    let said = world.run(&["index", "--documents", "docs"]);
    assert_in_order(
        &(said.stdout + &said.stderr),
        &["scan.pdf", "1 scanned page", "--ocr"],
    );
    assert_has(
        &fetch(&mut world.serve(&FLAGS), json!({"id": "doc://scan.pdf"})),
        "[scanned page]",
    );
}

#[test]
fn doctor_says_how_to_install_a_missing_language() {
    let world = world_with(&[]);
    world.config("ocr = true\nocr_languages = 'none'\n");
    assert_has(
        &world.run(&["doctor", "--documents", "docs"]).stdout,
        "tesseract-ocr-kor",
    );
}

#[cfg(unix)]
#[test]
#[ignore = "needs Tesseract, which .ci/run installs"]
fn ocr_reads_a_picture_once_and_forgets_it_when_the_file_goes() {
    let world = world_with(&[]);
    let page = built::pdf(
        built::HELVETICA,
        "BT /F 24 Tf 50 700 Td (The lighthouse keeper came home) Tj ET",
        0,
    );
    world.write("pages/a.pdf", page);
    let picture = image(
        &mut world.serve(&["--documents", "pages"]),
        "doc://a.pdf",
        "page 1",
    );
    world.write("docs/inner/photo.png", &picture);
    // The PDF's own index has the same words.
    std::fs::remove_dir_all(world.path("state/cache/data")).unwrap();

    // Counts the pictures that the real program is given.
    let (path, log) = (std::env::var("PATH").unwrap(), world.path("runs"));
    let script = format!(
        "#!/bin/sh\necho $1 >> '{}'\nPATH='{path}' exec tesseract \"$@\"\n",
        log.display()
    );
    set_mode(
        &world.write("bin/tesseract", script).path("bin/tesseract"),
        0o755,
    );
    let index = |folder: &str| {
        let mut command = world.command(&["index", "--documents", folder, "--ocr"]);
        assert!(
            command
                .env("PATH", world.path("bin"))
                .output()
                .unwrap()
                .status
                .success()
        );
        world.read("runs").matches("stdin").count()
    };
    assert_eq!([index("docs"), index("docs/inner")], [1, 1]);

    let mut client = world.serve(&["--documents", "docs", "--ocr"]);
    let (id, _) = only_hit(&mut client, "lighthouse");
    assert_in_order(
        &fetch(&mut client, json!({"id": id})),
        &["[OCR", "lighthouse keeper"],
    );
    drop(client);

    let is_kept = || {
        let folders = ["data", "ocr"].map(|name| tree(&world.path("state/cache").join(name)));
        let mut files = folders.iter().flat_map(|folder| folder.values().flatten());
        files.any(|bytes| bytes.windows(10).any(|part| part == b"lighthouse"))
    };
    assert!(is_kept());
    std::fs::remove_file(world.path("docs/inner/photo.png")).unwrap();
    index("docs");
    index("docs/inner");
    assert!(!is_kept());
}
