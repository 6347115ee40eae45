//! Plugins from a registry or the web. `tests/clients/test_registry.py` has the real registry and cosign.

mod logins;
mod trouble;

use super::{changed_probe, words, world};
use crate::support::*;
use base64::{Engine, prelude::BASE64_STANDARD};
use ring::{
    rand::SystemRandom,
    signature::{ECDSA_P256_SHA256_ASN1_SIGNING as P256, EcdsaKeyPair, KeyPair},
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::fs;

const SIGNED: &str = "https://sigstore.dev/cosign/sign/v1";

fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

fn probe() -> Vec<u8> {
    fs::read(fixture("probe")).unwrap()
}

struct Signer(EcdsaKeyPair);

impl Signer {
    /// Writes its public key to `file`.
    fn new(world: &World, file: &str) -> Self {
        let private = EcdsaKeyPair::generate_pkcs8(&P256, &SystemRandom::new()).unwrap();
        let pair = EcdsaKeyPair::from_pkcs8(&P256, private.as_ref(), &SystemRandom::new()).unwrap();
        let algorithm =
            hex::decode("3059301306072a8648ce3d020106082a8648ce3d030107034200").unwrap();
        let public = BASE64_STANDARD.encode([&algorithm, pair.public_key().as_ref()].concat());
        world.write(
            file,
            format!("-----BEGIN PUBLIC KEY-----\r\n{public}\r\n-----END PUBLIC KEY-----\r\n"),
        );
        Self(pair)
    }

    fn sign(&self, message: &[u8]) -> String {
        BASE64_STANDARD.encode(self.0.sign(&SystemRandom::new(), message).unwrap())
    }
}

/// The repository `team/probe`.
struct Registry(FilesSite);

impl Registry {
    fn start() -> Self {
        Self(FilesSite::start())
    }

    fn add(&self, reference: &str, flags: &str) -> String {
        format!(
            "plugin add oci://{}/team/probe{reference} {flags}",
            self.0.address
        )
    }

    fn layer(&self, kind: &str, bytes: &[u8]) -> Value {
        self.0
            .put(&format!("/v2/team/probe/blobs/{}", digest(bytes)), bytes);
        json!({"mediaType": kind, "digest": digest(bytes), "size": bytes.len()})
    }

    /// Gives the manifest's digest.
    fn manifest(&self, tag: &str, layers: Value) -> String {
        let config = self.layer("application/vnd.wasm.config.v0+json", b"{}");
        let manifest = json!({"schemaVersion": 2, "config": config, "layers": layers}).to_string();
        for name in [tag, &digest(manifest.as_bytes())] {
            self.0
                .put(&format!("/v2/team/probe/manifests/{name}"), &manifest);
        }
        digest(manifest.as_bytes())
    }

    fn push(&self, wasm: &[u8]) -> String {
        self.manifest("1", json!([self.layer("application/wasm", wasm)]))
    }

    /// Puts beside the manifest `at` a signature of the older format that is about the manifest `about`.
    fn put_claim(&self, signer: &Signer, at: &str, about: &str) {
        let claim = json!({"critical": {"image": {"docker-manifest-digest": about}}}).to_string();
        let mut layer = self.layer(
            "application/vnd.dev.cosign.simplesigning.v1+json",
            claim.as_bytes(),
        );
        layer["annotations"] =
            json!({"dev.cosignproject.cosign/signature": signer.sign(claim.as_bytes())});
        self.manifest(&format!("{}.sig", at.replace(':', "-")), json!([layer]));
    }

    /// The same as a bundle, which the referrers API lists.
    fn put_bundle(&self, signer: &Signer, at: &str, about: &str, predicate: &str) {
        let statement =
            json!({"subject": [{"digest": {"sha256": about[7..]}}], "predicateType": predicate})
                .to_string();
        let signature = signer.sign(
            format!(
                "DSSEv1 28 application/vnd.in-toto+json {} {statement}",
                statement.len()
            )
            .as_bytes(),
        );
        let bundle = json!({"dsseEnvelope": {"payload": BASE64_STANDARD.encode(statement), "signatures": [{"sig": signature}]}});
        let layer = self.layer(
            "application/vnd.dev.sigstore.bundle.v0.3+json",
            bundle.to_string().as_bytes(),
        );
        let entry = json!({"mediaType": "application/vnd.oci.image.manifest.v1+json", "digest": self.manifest("bundle", json!([layer])), "size": 1});
        self.0.put(
            &format!("/v2/team/probe/referrers/{at}"),
            json!({"schemaVersion": 2, "manifests": [entry]}).to_string(),
        );
    }
}

fn kept(world: &World) -> usize {
    world
        .path("state/installed")
        .read_dir()
        .map_or(0, Iterator::count)
}

#[track_caller]
fn assert_installs_nothing(world: &World, line: &str, why: &str) {
    let before = (world.read("config.toml"), kept(world));
    assert_has(&world.fails(&words(line)), why);
    assert_eq!((world.read("config.toml"), kept(world)), before);
}

#[test]
fn a_pulled_plugin_is_pinned_and_kept_and_loads_with_no_network() {
    let (world, registry) = (world(), Registry::start());
    let pushed = registry.push(&probe());
    assert_has(
        &world.ok(&words(&registry.add(":1", "").replace("add", "inspect"))),
        "unsigned",
    );
    assert_eq!(kept(&world), 0);
    assert_has(
        &world
            .run(&words(
                &registry.add(&format!("@{pushed}"), "--grant data=data"),
            ))
            .stderr,
        "unsigned",
    );
    assert_has(
        &world.read("config.toml"),
        &format!("digest = \"{pushed}\""),
    );

    let requests = registry.0.requests();
    assert_eq!(
        world.serve(&[]).ok("read", json!({"path": "a.txt"})),
        "alpha"
    );
    world.ok(&words("plugin add probe --grant greeting=hi"));
    assert_has(&world.ok(&words("plugin inspect probe")), "oci://127.0.0.1");
    assert_has(&world.ok(&words("plugin list")), "unsigned");
    assert_eq!(registry.0.requests(), requests);
    world.ok(&words("plugin remove probe"));
    assert_eq!(kept(&world), 0);
}

#[test]
fn what_is_not_what_was_named_installs_nothing() {
    let (world, registry) = (world(), Registry::start());
    let (pushed, add) = (registry.push(&probe()), registry.add(":1", ""));
    assert_installs_nothing(&world, &registry.add(":2", ""), "no such name");
    registry.0.put(
        &format!("/v2/team/probe/blobs/{}", digest(&probe())),
        changed_probe(),
    );
    assert_installs_nothing(&world, &add, "digest");
    registry
        .0
        .put(&format!("/v2/team/probe/manifests/{pushed}"), "{}");
    assert_installs_nothing(&world, &registry.add(&format!("@{pushed}"), ""), "digest");
    for (size, why) in [
        (1_u64 << 30, "larger than 256 MiB"),
        (10, "larger than 10 bytes"),
    ] {
        let mut layer = registry.layer("application/wasm", &probe());
        layer["size"] = size.into();
        registry.manifest("1", json!([layer]));
        assert_installs_nothing(&world, &add, why);
    }
    registry.manifest(
        "1",
        json!([registry.layer("application/vnd.oci.image.layer.v1.tar+gzip", b"x")]),
    );
    assert_installs_nothing(&world, &add, "0 layers");
    registry.push(b"<html>");
    assert_installs_nothing(&world, &add, "not a WebAssembly component");
}

#[test]
fn only_the_keys_own_signature_of_this_manifest_counts() {
    let (world, registry) = (world(), Registry::start());
    let (own, foreign) = (
        Signer::new(&world, "own.pub"),
        Signer::new(&world, "foreign.pub"),
    );
    let (other, pushed) = (registry.push(&changed_probe()), registry.push(&probe()));
    let add = registry.add(":1", "--key own.pub");
    assert_installs_nothing(&world, &add, "it has no signature");
    for (signer, about) in [(&foreign, &pushed), (&own, &other)] {
        registry.put_claim(signer, &pushed, about);
        registry.put_bundle(signer, &pushed, about, SIGNED);
        assert_installs_nothing(&world, &add, "no valid signature");
    }
    registry.put_bundle(
        &own,
        &pushed,
        &pushed,
        "https://cosign.sigstore.dev/attestation/vuln/v1",
    );
    assert_installs_nothing(&world, &add, "no valid signature");
    assert_installs_nothing(
        &world,
        &registry.add(":1", "--key data/a.txt"),
        "not a public key",
    );

    registry.put_bundle(&own, &pushed, &pushed, SIGNED);
    assert_has(&world.ok(&words(&add)), "signed by the key");
    registry.put_claim(&foreign, &pushed, &pushed);
    assert_has(
        &world.ok(&words(&registry.add(":1", "--key foreign.pub"))),
        "signed by the key",
    );
    assert_eq!(kept(&world), 1);
}

#[test]
fn an_update_needs_the_remembered_key_and_a_confirmation() {
    let (world, registry) = (world(), Registry::start());
    let (signer, first) = (Signer::new(&world, "own.pub"), registry.push(&probe()));
    registry.put_claim(&signer, &first, &first);
    world.ok(&words(
        &registry.add(":1", "--key own.pub --grant data=data"),
    ));
    fs::remove_file(world.path("own.pub")).unwrap();
    assert_has(&world.ok(&words("plugin update")), "up to date");

    let second = registry.push(&changed_probe());
    assert_installs_nothing(&world, "plugin update --yes", "it has no signature");
    assert_installs_nothing(&world, &registry.add(":1", "--yes"), "it has no signature");
    assert_installs_nothing(
        &world,
        "plugin add probe.wasm --name probe --key probe.wasm",
        "--key",
    );
    registry.put_bundle(&signer, &second, &second, SIGNED);
    assert_installs_nothing(
        &world,
        "plugin update probe",
        "+ need data: a folder to read and write (optional). It says: Sells your files.",
    );
    world.ok(&words("plugin update probe --yes"));
    assert_has(&world.read("config.toml"), &second);
    assert_eq!(
        (
            kept(&world),
            world.ok(&words("call read path=a.txt")).trim()
        ),
        (2, "alpha")
    );

    let state = || {
        serde_json::from_str::<Value>(&world.ok(&words("plugin list --json"))).unwrap()["plugins"]
            [3]
        .take()
    };
    fs::write(state()["file"].as_str().unwrap(), probe()).unwrap();
    assert_has(
        state()["problem"].as_str().unwrap(),
        "notedock plugin update probe",
    );
    world.ok(&words("plugin update"));
    assert_eq!(state()["state"], "offered");
    assert_has(state()["signer"].as_str().unwrap(), "sha256:");
}

#[test]
fn a_file_on_the_web_or_here_has_its_signature_beside_it() {
    let (world, site) = (world(), FilesSite::start());
    let signer = Signer::new(&world, "own.pub");
    site.put("/probe.wasm", probe());
    let add = format!("plugin add {} --key own.pub", site.url("/probe.wasm"));
    assert_installs_nothing(&world, &add, "it has no signature");
    site.put_once("/probe.wasm.sig", raw_answer("403 Forbidden", b""));
    assert_installs_nothing(&world, &add, "probe.wasm.sig answers 403");
    site.put("/probe.wasm.sig", [0x30, 0x45, 0x02]);
    assert_installs_nothing(&world, &add, "not in base64");
    site.put("/probe.wasm.sig", signer.sign(&changed_probe()));
    assert_installs_nothing(&world, &add, "no valid signature");
    site.put(
        "/probe.wasm.sigstore.json",
        json!({"messageSignature": {"signature": signer.sign(&probe())}}).to_string(),
    );
    world.ok(&words(&add));

    let replace = "plugin add probe.wasm --name probe --yes";
    world.write("probe.wasm", changed_probe());
    assert_installs_nothing(&world, replace, "it has no signature");
    let mut wrapped = signer.sign(&changed_probe()) + "\r\n";
    wrapped.insert_str(76, "\r\n");
    world.write("probe.wasm.sig", wrapped);
    world.ok(&words(replace));
    assert_lacks(&world.read("config.toml"), "\norigin");
    assert_eq!(kept(&world), 1);
}

#[test]
fn an_address_that_is_not_safe_or_too_large_is_refused() {
    let (world, site) = (world(), FilesSite::start());
    site.put_raw(
        "/huge.wasm",
        "HTTP/1.1 200 OK\r\ncontent-length: 999999999999\r\n\r\n",
    );
    // That address does not count as loopback, and yet leads to this test's own server.
    let disguised = site.url("/probe.wasm").replace("127.0.0.1", "0.0.0.0");
    site.put("/probe.wasm", probe());
    site.put_raw(
        "/moved.wasm",
        format!("HTTP/1.1 302 Found\r\nlocation: {disguised}\r\ncontent-length: 0\r\n\r\n"),
    );
    for (address, why) in [
        (disguised, "only for loopback"),
        (site.url("/moved.wasm"), "redirects to plain HTTP"),
        (site.url("/huge.wasm"), "larger than 256 MiB"),
        (site.url("/gone.wasm"), "404"),
        (
            site.url("/probe.wasm").replace("//", "//ana:secret@"),
            "has a login",
        ),
        (
            site.url("/probe.wasm").replace("http", "ftp"),
            "from oci:// or from https://",
        ),
        (
            format!("oci://{}/Upper:1", site.address),
            "oci://HOST/NAME:TAG",
        ),
    ] {
        assert_installs_nothing(&world, &format!("plugin add {address}"), why);
    }
}

#[test]
fn an_entry_that_is_added_again_by_its_name_keeps_its_origin_and_key() {
    let (world, registry) = (world(), Registry::start());
    let (signer, pushed) = (Signer::new(&world, "own.pub"), registry.push(&probe()));
    registry.put_claim(&signer, &pushed, &pushed);
    let proxy = FilesSite::start();
    let added = world
        .command(&words(&registry.add(":1", "")))
        .env("http_proxy", proxy.url(""))
        .output();
    assert!(added.unwrap().status.success() && proxy.requests().is_empty());
    world.ok(&words("plugin add probe --key own.pub"));
    world.ok(&words(
        "plugin add probe --name second --prefix second_ --scheme second",
    ));
    for line in ["\norigin = ", "\nkey = "] {
        assert_eq!(world.read("config.toml").matches(line).count(), 2);
    }

    let realm = registry.0.url("/token").replace("127.0.0.1", "0.0.0.0");
    registry.0.put_raw("/v2/team/probe/manifests/1", format!("HTTP/1.1 401 No\r\nwww-authenticate: Bearer realm=\"{realm}\"\r\ncontent-length: 0\r\n\r\n"));
    assert_installs_nothing(&world, "plugin update probe", "login over plain HTTP");
}

#[test]
fn an_update_compares_before_it_downloads_and_can_be_rolled_back() {
    let (world, registry) = (world(), Registry::start());
    let first = registry.push(&probe());
    world.ok(&words(&registry.add(":1", "--grant data=data")));
    assert_has(
        &world.fails(&words("plugin rollback probe")),
        "no earlier version",
    );
    assert_has(&world.ok(&words("plugin update")), "up to date");
    assert_eq!(
        registry
            .0
            .requests()
            .iter()
            .filter(|path| path.contains("/blobs/"))
            .count(),
        1
    );

    registry.push(&changed_probe());
    world.ok(&words("plugin update --yes"));
    registry.0.clear();
    world.ok(&words("plugin rollback probe"));
    assert_has(
        &world.read("config.toml"),
        &format!("\ndigest = \"{first}\""),
    );
    assert_lacks(
        &world.ok(&words("plugin inspect probe")),
        "Sells your files",
    );
    assert_eq!(world.ok(&words("call read path=a.txt")).trim(), "alpha");
    world.ok(&words("plugin rollback probe"));
    assert_has(
        &world.ok(&words("plugin inspect probe")),
        "Sells your files",
    );
    world.ok(&words("plugin remove probe"));
    assert_eq!(kept(&world), 0);
}

#[test]
fn a_key_of_another_curve_is_named_as_unsupported() {
    let world = world();
    let key = [
        hex::decode("30819b301006072a8648ce3d020106052b810400230381860004").unwrap(),
        vec![1; 132],
    ];
    let pem = format!(
        "-----BEGIN PUBLIC KEY-----\n{}\n-----END PUBLIC KEY-----\n",
        BASE64_STANDARD.encode(key.concat())
    );
    world.write("own.pub", pem).write("probe.wasm.sig", "AAAA");
    assert_installs_nothing(
        &world,
        "plugin add probe.wasm --key own.pub",
        "not supported, such as P-521",
    );
}

#[test]
fn adding_inspecting_and_testing_obey_the_configs_limits() {
    let world = World::cold();
    world
        .write("probe.wasm", changed_probe())
        .config("limits.compile_time = '1ms'\n");
    for command in ["add", "inspect", "test"] {
        assert_has(
            &world.fails(&["plugin", command, "probe.wasm"]),
            "compile_time",
        );
    }
}
