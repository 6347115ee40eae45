//! Property tests with a fixed seed, and the inputs that fuzzing found.

use std::fs;
use std::path::Path;

use notedock_notes::dates::{self, moment};
use notedock_notes::document;
use notedock_notes::edit::{Edit, apply};
use notedock_notes::ids::Kind;
use notedock_notes::markdown::{BlockKind, Structure, front_matter};
use notedock_notes::text::pages;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use unicode_normalization::UnicodeNormalization;

use crate::blocks::KANBAN;
use crate::dates::filled;
use crate::encodings::{STORAGES, stored};
use crate::invariants;
use crate::tags::renamed;

/// Text made of up to `most` of `pieces`.
fn made_of(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

const ID: &[&str] = &[
    "note://", "work://", "..", ".", "/", "\\", "%2F", "%2e", "%", "#", "?", " ", "a", "한",
    "index", ".md", ".MD", "[[", "]]", "|",
];
const YAML: &[&str] = &[
    "a: 1\n",
    "b: 'x # y' # z\n",
    "c:\n  - p\n  - q\n",
    "d: [p, q]\n",
    "e: |\n  t\n  # u\n",
    "# note\n",
    "\n",
    "f:\n",
    "\"g h\": 01\n",
    "i:\n- r\n",
    "j: &x 1\n",
    "k: *x\n",
    "l:\n  m: 2\n",
];
const LINKS: &[&str] = &[
    "[[a]]",
    "[[b|t]]",
    "![[x/b#h]]",
    "[[c d]]",
    "[[../a]]",
    "[t](a.md)",
    "[t](../x/b.md#h \"t\")",
    "![](i.png)",
    "[t](<y/c d.md>)",
    "[t](y/c%20d.md)",
    "[t](/z/b.md)",
    "[[한글]]",
    "[[gone]]",
    "\n\n[r]: b.md\n\n",
    " `[[a]]` ",
    " ",
    "\r\n",
    "text",
];
const LINES: &[&str] = &[
    "회의를 한다\n",
    "# 제목\n",
    "plain\n",
    "\n",
    "  끝  \n",
    "- 할 일\n",
];

const EXPRESSION: &[&str] = &[
    "1", "-", "+", "*", "/", "(", ")", "[", "]", ",", ".", "'한'", "\"", "1e308", "born", "up",
    "file", "tags", "now()", "'9999y'", ".slice(", ".split(", ".round(", ".format(", ".map(",
    "value", ".length", "date(", "==", "!", "\\",
];
const UNBALANCED: &[&str] = &[
    "```", "~~~", "<!--", "-->", "$$", "%%", "<pre>", "\n", "\n\n", "---", "text", "`",
];

const BLOCKS: &[&str] = &[
    "plain\n\n",
    "- item\n\n",
    "> quote\n\n",
    "| a |\n|---|\n\n",
    "claim ^id\n\n",
    "***\n\n",
    "```\n# code\n```\n",
    "<p>x</p>\n\n",
    "### Sub\n",
    "\n",
];

const TAGGED: &[&str] = &[
    "#a ",
    "#a/b ",
    "#ab ",
    "`#a` ",
    "x#a ",
    "[[n#a]] ",
    "\n",
    "\r\n",
    "\n```\n#a\n```\n",
    "한 ",
];
const MARKS: &[&str] = &[
    "[",
    "]",
    "(",
    ")",
    "[[",
    "]]",
    "::",
    ":: ",
    "#",
    "# ",
    "^",
    " ^i",
    "%%",
    "- ",
    "- [ ] ",
    "TODO ",
    "📅 ",
    "2030-",
    "01-",
    "\n",
    "\n\n",
    "\r",
    "---\n",
    "tags",
    "a",
    "é",
    "e\u{301}",
    ",",
    " ",
    "|",
    "> ",
    "```",
    "[^1]",
    "]: ",
    "\t",
    "data:;base64,",
    "<p>",
    "\u{a0}",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_section_edit_keeps_data_definitions_and_other_headings(
        before in made_of(BLOCKS, 4), after in made_of(BLOCKS, 3), new in made_of(BLOCKS, 3), replaces: bool, is_last: bool,
    ) {
        let (section, other) = if is_last { ("B", "A") } else { ("A", "B") };
        let note = format!("# A\nx[^1]\n\n{before}# B\n{before}\n[^1]: cited\n\n{after}\n{KANBAN}\n");
        let text = &format!("fresh[^1]\n\n{}", new.trim_end());
        let edit = if replaces { Edit::ReplaceSection { section, text } } else { Edit::Append { text, section: Some(section) } };
        let result = String::from_utf8(apply(note.as_bytes(), &edit).unwrap().bytes).unwrap();
        prop_assert!(result.ends_with(&format!("\n{KANBAN}\n")) && result.contains(text.trim_end()), "{}", result);
        let parsed = Structure::parse(&result);
        let definitions: Vec<_> = parsed.blocks.iter().filter(|block| matches!(block.kind, BlockKind::Definition(_))).collect();
        prop_assert_eq!(definitions.len(), 1);
        prop_assert_eq!(&result[definitions[0].range.clone()], "[^1]: cited\n");
        prop_assert!(parsed.headings.iter().any(|heading| heading.text == other), "{}", result);
        prop_assert!(parsed.headings.iter().all(|heading| ["A", "B", "Sub"].contains(&heading.text.as_str())), "{}", result);
    }

    #[test]
    fn any_expression_gives_a_value_or_an_error(expression in made_of(EXPRESSION, 9)) {
        if let Err(cause) = crate::bases::value(&expression) {
            prop_assert!(cause.contains("cannot be run"), "{}", cause);
        }
    }

    #[test]
    fn an_append_that_passes_the_guard_keeps_what_follows(text in made_of(UNBALANCED, 5)) {
        let edit = Edit::Append { text: &text, section: Some("A") };
        if let Ok(edited) = apply(b"# A\none\n# B\n- [ ] task #tag [[link]]\n\n```\ncode\n```\n", &edit) {
            let note = Structure::parse(std::str::from_utf8(&edited.bytes).unwrap());
            prop_assert!(note.headings.iter().any(|heading| heading.text == "B"), "{:?}", text);
            prop_assert_eq!((note.tasks.len(), note.tags.len(), note.links.len()), (1, 1, 1));
        }
    }

    #[test]
    fn a_rewrite_gives_exactly_its_text(old in made_of(LINES, 30), new in made_of(LINES, 30)) {
        prop_assert_eq!(apply(old.as_bytes(), &Edit::Rewrite { text: &new }).unwrap().bytes, new.as_bytes());
    }

    #[test]
    fn any_text_is_parsed_and_edited_without_a_panic(body in made_of(MARKS, 24), text in made_of(MARKS, 6)) {
        for note in [body.clone(), format!("# S\n{body}\n# T\n{body}")] {
            let document = document::parse("a.md", "note://a".into(), note.as_bytes(), &Default::default());
            let indexed: String = document.sections.iter().map(|section| section.text.as_str()).collect();
            prop_assert_eq!(indexed.len(), note.len());
            let parsed = Structure::parse(&note);
            prop_assert!(parsed.follow(&note, "^i").is_ok() == parsed.anchors(&note).contains(&"^i".into()));
            for edit in [
                Edit::Append { text: &text, section: Some("S") },
                Edit::Prepend { text: &text, section: None },
                Edit::ReplaceSection { section: "S", text: &text },
                Edit::RemoveTag { tag: "a" },
            ] {
                let adds = matches!(edit, Edit::Append { .. } | Edit::Prepend { .. });
                if let Ok(edited) = apply(note.as_bytes(), &edit) {
                    prop_assert!(!adds || edited.bytes.len() > note.len());
                }
            }
        }
    }

    #[test]
    fn a_renamed_tag_is_gone_and_renaming_it_back_gives_the_note(body in made_of(TAGGED, 10)) {
        let note = format!("---\ntags: [a/b, c]\n---\n{body}");
        let after = renamed(Kind::Markdown, &note, "a", "z/y");
        prop_assert!(Structure::parse(&after).tags.iter().all(|tag| tag != "a" && !tag.starts_with("a/")));
        prop_assert_eq!(after.matches("`#a`").count(), note.matches("`#a`").count());
        prop_assert_eq!(renamed(Kind::Markdown, &after, "z/y", "a"), note);
    }

    #[test]
    fn any_title_stays_text_in_a_templates_properties(title in "[a1:#\"'\\[\\]{},&* -]{1,8}") {
        let note = filled("---\na: {{title}}\nb: \"x {{title}}\"\nc: [{{title}}, k]\n---\n", &title);
        let values: Vec<_> = Structure::parse(&note).properties.into_iter().flat_map(|property| property.values).collect();
        prop_assert_eq!(values, [title.clone(), format!("x {title}"), title, "k".into()]);
    }

    #[test]
    fn a_daily_notes_name_gives_its_day_back(days in 0..30_000_i64, format in select(&["DD.MM.YYYY", "YYYY/MMMM/YYMMDD ddd", "dddd, MMM Do Y", "YYYY/[W]ww/M-D"][..])) {
        let day = dates::shifted(jiff::civil::date(2000, 1, 1), days);
        prop_assert_eq!(moment::parse(&moment::format(day.into(), 0, format), format), Some(day));
    }

    #[test]
    fn no_id_leaves_the_vault_and_every_uri_leads_back(id in made_of(ID, 7)) {
        invariants::id(&id);
    }

    #[test]
    fn a_property_changes_alone(yaml in made_of(YAML, 6), key in "[a-l]|g h|: #", value in "\\PC{0,8}|[-:#\"' \n]{0,4}", crlf: bool) {
        let note = format!("---\n{yaml}---\nbody").replace('\n', if crlf { "\r\n" } else { "\n" });
        let accepted = invariants::property(note.as_bytes(), &key, &value);
        // Only YAML that is broken, has a key twice or has an anchor may be refused.
        let mut keys: Vec<_> = front_matter::parse(&yaml).into_iter().flatten().map(|one| one.key).collect();
        keys.sort();
        let is_plain = !keys.is_empty() && keys.is_sorted_by(|a, b| a < b) && !yaml.contains('&');
        prop_assert!(accepted || !is_plain);
    }

    #[test]
    fn links_lead_to_the_same_files_after_a_move(
        text in made_of(LINKS, 8), source in 0..6_usize, from in 0..6_usize, to in "(x/|z/|n \\(1\\)/)?(a|b|c d|new|50% é)",
    ) {
        prop_assert!(invariants::relinking(&text, source, from, &to));
    }

    #[test]
    fn any_bytes_survive_being_read_and_written_back(bytes in prop::collection::vec(prop_oneof![any::<u8>(), select(&b"\r\n\0a\xcc\x81\xff\xfe"[..])], 0..40)) {
        invariants::round_trip(&bytes);
    }

    #[test]
    fn an_edit_keeps_every_byte_outside_it(
        before in made_of(LINES, 6), after in made_of(LINES, 6), new in made_of(LINES, 3), storage in select(&STORAGES[..]),
    ) {
        let note = |middle: &str| stored(&format!("배포 일정\n{before}{middle}{after}"), storage);
        let edited = apply(&note("옛 문장\n"), &Edit::Replace { old: "옛 문장\n", text: &new }).unwrap();
        prop_assert_eq!(&edited.bytes, &note(&new));
        let whole = format!("배포 일정\n{before}{new}{after}");
        prop_assert_eq!(apply(&note("옛 문장\n"), &Edit::Rewrite { text: &whole.nfd().collect::<String>() }).unwrap().bytes, edited.bytes);
    }

    #[test]
    fn pages_add_up_to_the_text_and_fit_a_reply(piece in "[a한\"\n\u{1}]{1,30}", times in 0..3000_usize) {
        let text = piece.repeat(times);
        let pages: Vec<&str> = pages(&text).into_iter().map(|page| &text[page]).collect();
        prop_assert_eq!(&pages.concat(), &text);
        prop_assert!(pages.iter().all(|page| serde_json::to_string(page).unwrap().len() <= 16_002));
    }
}

#[test]
fn inputs_that_fuzzing_found_stay_fixed() {
    let found = Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/found");
    let mut count = 0;
    for target in fs::read_dir(found).unwrap().map(Result::unwrap) {
        for input in fs::read_dir(target.path()).unwrap().map(Result::unwrap) {
            println!("{}", input.path().display());
            invariants::fuzz(
                target.file_name().to_str().unwrap(),
                &fs::read(input.path()).unwrap(),
            );
            count += 1;
        }
    }
    assert!(count > 0);
}
