//! An image reaches the model, whatever its size and the client.

use crate::support::*;
use serde_json::json;
use std::io::Write;

/// Noise, so that no encoder can make it small.
fn png(side: u32) -> Vec<u8> {
    let (mut state, mut pixels) = (
        1u32,
        flate2::write::ZlibEncoder::new(vec![], flate2::Compression::none()),
    );
    for _ in 0..side {
        let noise = (0..side * 3).map(|_| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (state >> 24) as u8
        });
        pixels
            .write_all(&Vec::from_iter([0].into_iter().chain(noise)))
            .unwrap();
    }
    let header = [
        &side.to_be_bytes()[..],
        &side.to_be_bytes(),
        &[8, 2, 0, 0, 0],
    ]
    .concat();
    let mut file = b"\x89PNG\r\n\x1a\n".to_vec();
    for (kind, data) in [
        (b"IHDR", header),
        (b"IDAT", pixels.finish().unwrap()),
        (b"IEND", vec![]),
    ] {
        let chunk = [&kind[..], &data].concat();
        file.extend(
            [
                &(data.len() as u32).to_be_bytes()[..],
                &chunk,
                &crc32fast::hash(&chunk).to_be_bytes(),
            ]
            .concat(),
        );
    }
    file
}

#[test]
fn a_large_image_is_scaled_down_to_fit_a_megabyte() {
    let world = World::new();
    world.write("vault/photo.png", png(1300));
    let reply = world
        .serve(&["--notes", "vault"])
        .call("read_note", json!({"id": "photo.png"}));
    assert_eq!(
        reply["content"][1]["mimeType"], "image/jpeg",
        "{}",
        reply["content"][0]
    );
    assert_has(&reply["structuredContent"].to_string(), "smaller copy");
    assert!(reply.to_string().len() < 1_000_000);
}
