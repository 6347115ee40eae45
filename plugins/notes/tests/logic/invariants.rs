//! What must hold for any input. The seeded tests and the fuzz targets both call these.

use notedock_notes::edit::{Edit, Edited, apply};
use notedock_notes::ids;
use notedock_notes::links::{Files, Move};
use notedock_notes::markdown::Structure;
use notedock_notes::markdown::front_matter::FrontMatter;
use notedock_notes::text::{View, composed};

/// No id leads out of the vault, and a note's URI leads back to the note.
pub fn id(input: &str) {
    let stays_inside = |path: &str| path.split('/').all(|part| !matches!(part, "" | "." | ".."));
    assert!(
        ids::readings(input, "work")
            .unwrap_or_default()
            .iter()
            .all(|name| stays_inside(name))
    );
    if let Ok(path) = ids::new_path(input, "work") {
        assert!(stays_inside(&path) && ids::is_text(&path));
        assert_eq!(ids::path(ids::id(&path)), path);
        let uri = ids::uri("work", &path);
        assert!(uri.is_ascii() && !uri.contains([' ', '#', '?']));
        assert!(!ids::FIXED.contains(&&uri["work://".len()..]));
        if uri.len() < 4096 {
            assert_eq!(ids::path(&ids::readings(&uri, "work").unwrap()[0]), path);
        }
    }
}

/// Setting or removing a property is refused, or changes that property and nothing else.
/// False if either was refused, unless there was nothing to remove.
pub fn property(note: &[u8], key: &str, value: &str) -> bool {
    let mut accepted = true;
    let before = View::new(note).text;
    let body = |text: &str| text[FrontMatter::find(text).map_or(0, |front| front.end)..].to_owned();
    let wanted = composed(key).replace("\r\n", "\n");
    let others = |text: &str| {
        let properties = Structure::parse(text).properties.into_iter();
        properties
            .filter(|one| one.key != wanted)
            .map(|one| (one.key, one.values))
            .collect::<Vec<_>>()
    };
    let json = serde_json::json!([value]);
    for edit in [
        Edit::SetProperty { key, value: &json },
        Edit::RemoveProperty { key },
    ] {
        let Ok(edited) = apply(note, &edit) else {
            let is_absent = others(&before).len() == Structure::parse(&before).properties.len();
            accepted &= matches!(edit, Edit::RemoveProperty { .. }) && is_absent;
            continue;
        };
        // New bytes may change the guess at a legacy encoding, but never the old bytes.
        if str::from_utf8(note).is_err() || note.contains(&0) || key.contains('\r') {
            continue;
        }
        let after = View::new(&edited.bytes).text;
        assert_eq!(body(&after), body(&before));
        assert_eq!(others(&after), others(&before));
        let found = Structure::parse(&after)
            .properties
            .into_iter()
            .find(|one| one.key == wanted);
        let expected =
            matches!(edit, Edit::SetProperty { .. }).then(|| vec![composed(value).into_owned()]);
        assert_eq!(found.map(|one| one.values), expected);
    }
    accepted
}

/// Writing a note back as it was read changes nothing, and an append keeps every byte.
pub fn round_trip(note: &[u8]) {
    let text = notedock_notes::text::readable(note);
    assert_eq!(
        apply(note, &Edit::Rewrite { text: &text }).unwrap().bytes,
        note
    );
    match apply(
        note,
        &Edit::Append {
            text: "more",
            section: None,
        },
    ) {
        Ok(Edited { bytes, .. }) => {
            let same = note.iter().zip(&bytes).take_while(|(a, b)| a == b).count();
            assert!(bytes.len() > note.len() && bytes.ends_with(&note[same..]));
        }
        Err(cause) => assert!(
            str::from_utf8(note).is_err() || note.contains(&0),
            "an append to plain text was refused: {cause}"
        ),
    }
}

pub const PATHS: [&str; 7] = [
    "a.md",
    "x/a.md",
    "x/b.md",
    "x/y/c d.md",
    "z/b.md",
    "z/한글.md",
    "x/i.png",
];

/// After a move, each link that led somewhere leads to the same file, and other text is the same.
/// False if the move was refused although its new path is free.
pub fn relinking(text: &str, source: usize, from: usize, to: &str) -> bool {
    let (source, from) = (PATHS[source % 6], PATHS[from % 6]);
    let Ok(to) = ids::new_path(to, "note") else {
        return false;
    };
    if text.contains('\0')
        || PATHS
            .iter()
            .any(|path| ids::path_key(path) == ids::path_key(&to))
    {
        return true;
    }
    let moved = |path: &str| {
        if path == from {
            to.clone()
        } else {
            path.to_owned()
        }
    };
    let (mut before, mut after) = (Files::default(), Files::default());
    for path in PATHS {
        before.add(path.to_owned());
        after.add(moved(path));
    }
    let Ok(relinked) = Move::new(&before, from, &to, false).relink(source, text.as_bytes()) else {
        return false;
    };
    let old = View::new(text.as_bytes()).text;
    let new = relinked.map_or(old.clone(), |relinked| View::new(&relinked.bytes).text);
    let (old_links, new_links) = (Structure::parse(&old).links, Structure::parse(&new).links);
    assert_eq!(old_links.len(), new_links.len(), "{old:?} became {new:?}");
    let (mut old_end, mut new_end) = (0, 0);
    for (was, is) in old_links.iter().zip(&new_links) {
        assert_eq!(
            old[old_end..was.target.start],
            new[new_end..is.target.start]
        );
        (old_end, new_end) = (was.target.end, is.target.end);
        if let Some((file, _)) = before.resolve(source, was) {
            let now = after
                .resolve(&moved(source), is)
                .map(|(file, _)| file.to_owned());
            assert_eq!(now, Some(moved(file)), "{old:?} became {new:?}");
        }
    }
    assert_eq!(old[old_end..], new[new_end..]);
    true
}

/// Runs the fuzz target called `target` on `input`, whose fields are separated by 0xff bytes.
pub fn fuzz(target: &str, input: &[u8]) {
    let mut fields = input.splitn(3, |&byte| byte == 0xff);
    let mut field = || fields.next().unwrap_or_default();
    let text = String::from_utf8_lossy;
    match target {
        "ids" => id(&text(input)),
        "front_matter" => {
            let (key, value, note) = (field(), field(), field());
            property(note, &text(key), &text(value));
            round_trip(note);
        }
        "links" => {
            let (choice, to, note) = (field(), field(), field());
            let choice = usize::from(choice.first().copied().unwrap_or(0));
            relinking(&text(note), choice, choice / 6, &text(to));
        }
        _ => panic!("there is no fuzz target {target}"),
    }
}
