//! Servers that are busy, or cut a download off.

use super::*;

/// A whole answer that ends `missing` bytes early.
fn cut(head: &str, body: &[u8], missing: usize) -> Vec<u8> {
    let answer = raw_answer(head, body);
    answer[..answer.len() - missing].into()
}

#[test]
fn a_download_that_is_refused_and_then_cut_goes_on_where_it_stopped() {
    let (world, site, wasm) = (world(), FilesSite::start(), probe());
    let (length, kept) = (wasm.len(), wasm.len() - 500);
    site.put_once("/p.wasm", raw_answer("429 Busy\r\nretry-after: 0", b""));
    site.put_once("/p.wasm", cut("200 OK", &wasm, 900));
    // This one takes no notice of the range.
    site.put_once("/p.wasm", cut("200 OK", &wasm, 500));
    let rest = format!(
        "206 Part\r\ncontent-range: bytes {kept}-{}/{length}",
        length - 1
    );
    site.put_once("/p.wasm", raw_answer(&rest, &wasm[kept..]));
    world.ok(&["plugin", "add", &site.url("/p.wasm")]);
    assert_has(&world.read("config.toml"), &digest(&wasm)[7..]);
    assert_has(&site.heads()[3], &format!("range: bytes={kept}-"));
}

#[test]
fn two_versions_of_a_file_are_never_joined() {
    let (world, site) = (world(), FilesSite::start());
    site.put_once("/p.wasm", cut("200 OK\r\netag: \"1\"", &probe(), 900));
    site.put_once(
        "/p.wasm",
        raw_answer("200 OK\r\netag: \"2\"", &changed_probe()),
    );
    assert_installs_nothing(
        &world,
        &format!("plugin add {}", site.url("/p.wasm")),
        "changed while",
    );
}

#[test]
fn a_busy_registry_is_asked_again_and_then_named_as_the_cause() {
    let (world, registry) = (world(), Registry::start());
    let (signer, pushed) = (Signer::new(&world, "own.pub"), registry.push(&probe()));
    registry.put_claim(&signer, &pushed, &pushed);
    let add = registry.add(":1", "--key own.pub");
    world.ok(&words(&add.replace("add", "inspect")));
    let paths = registry.0.requests();

    let signature = paths.iter().find(|path| path.contains("/blobs/")).unwrap();
    registry
        .0
        .put_once(signature, raw_answer("429 Busy\r\nretry-after: 3600", b""));
    assert_installs_nothing(
        &world,
        &add,
        "429 Too Many Requests, and asks to wait 3600 s",
    );
    for path in &paths {
        registry.0.put_once(path, raw_answer("503 Busy", b""));
    }
    world.ok(&words(&add));
}

#[test]
fn a_signature_on_a_later_page_of_referrers_counts() {
    let (world, registry) = (world(), Registry::start());
    let (signer, pushed) = (Signer::new(&world, "own.pub"), registry.push(&probe()));
    registry.put_bundle(&signer, &pushed, &pushed, SIGNED);
    let path = format!("/v2/team/probe/referrers/{pushed}");
    let head = format!("200 OK\r\nlink: <{path}?last=a>; rel=\"next\"");
    registry
        .0
        .put_once(&path, raw_answer(&head, br#"{"manifests": []}"#));
    world.ok(&words(&registry.add(":1", "--key own.pub")));
}
