//! Windows' rules for names and paths, as pure functions, so that every system can test them.

use std::io::{self, ErrorKind};

const DEVICES: [&str; 6] = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"];
const FILE_ATTRIBUTE_REPARSE_POINT: u32 = 0x400;
/// Set in the tag of each kind of reparse point that stands for another path.
const NAME_SURROGATE: u32 = 0x2000_0000;

/// Why Windows would take this name for another path, a stream, a pattern or a device.
pub fn name_refusal(name: &str) -> Option<&'static str> {
    Some(if name.contains('\\') {
        "folders are parted by `/`, not by a backslash"
    } else if name.contains(|c| c < ' ' || r#":*?"<>|"#.contains(c)) {
        r#"on Windows a name has no control character, and none of : * ? " < > |"#
    } else if name.ends_with(['.', ' ']) {
        "on Windows a name does not end with a dot or a space"
    } else if is_device(name) {
        "Windows keeps that name for a device, whatever its extension"
    } else {
        return None;
    })
}

fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default();
    let stem = stem.trim_end_matches(' ').to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    DEVICES.contains(&stem.as_str())
        || port.is_some_and(|port| port.chars().count() == 1 && "0123456789¹²³".contains(port))
}

/// What a folder's listing has for a name.
pub struct Listed {
    /// The long name, in its own case.
    pub name: String,
    pub attributes: u32,
    pub reparse_tag: u32,
}

impl Listed {
    /// A symbolic link or a junction. A file that OneDrive keeps is a reparse point too, and no link.
    fn is_link(&self) -> bool {
        self.attributes & FILE_ATTRIBUTE_REPARSE_POINT != 0
            && self.reparse_tag & NAME_SURROGATE != 0
    }
}

/// The path with each name as the disk has it, as far as it exists and up to its first link. Only
/// the disk can tell: any name may be a short one, and `1~2.md` may be a long one.
pub fn spelling(
    path: &str,
    mut look_up: impl FnMut(&str) -> io::Result<Option<Listed>>,
) -> io::Result<String> {
    let mut names: Vec<String> = path.split_terminator('/').map(String::from).collect();
    for depth in 0..names.len() {
        let Some(listed) = look_up(&names[..=depth].join("/"))? else {
            // Its file may be back by the time that it is opened. And NTFS gives a new file of that
            // name the long name of one that was removed in the last seconds.
            if names[depth..].iter().any(|name| is_numbered_short(name)) {
                let cause = "it does not exist, and Windows may take a name like LONGNA~1.MD for another file's";
                return Err(io::Error::new(ErrorKind::InvalidFilename, cause));
            }
            break;
        };
        let is_link = listed.is_link();
        names[depth] = listed.name;
        if is_link {
            break;
        }
    }
    Ok(names.join("/"))
}

/// The stem, if the name has the 8.3 form and a tilde.
fn short_stem(name: &str) -> Option<&str> {
    let (stem, extension) = name.split_once('.').unwrap_or((name, ""));
    let fits = stem.chars().count() <= 8 && extension.chars().count() <= 3;
    (fits && stem.contains('~') && !name.contains(' ')).then_some(stem)
}

/// As Windows makes them, in any case.
fn is_numbered_short(name: &str) -> bool {
    let number = short_stem(name).and_then(|stem| stem.rsplit('~').next());
    number.is_some_and(|number| number.parse::<u32>().is_ok())
}

/// The part of a path above its first name like `LONGNA~1.MD`. An event may give such a name for a
/// file that is gone, and then nothing tells which file that was.
pub fn above_short_names(path: &str) -> &str {
    let is_short =
        |name: &str| short_stem(name).is_some() && !name.contains(|c: char| c.is_ascii_lowercase());
    let long = path.split('/').take_while(|name| !is_short(name));
    let length: usize = long.map(|name| name.len() + 1).sum();
    &path[..length.saturating_sub(1)]
}

/// An absolute path on a drive of this computer, as `C:\a\b`, from any way of writing it. None for
/// other computers and for devices: to look at those is to connect to them.
pub fn drive_path(path: &str) -> Option<String> {
    let path = path.replace('/', r"\");
    let after = |prefix: &str| {
        let (start, rest) = path.split_at_checked(prefix.len())?;
        start.eq_ignore_ascii_case(prefix).then_some(rest)
    };
    let shares = [
        r"\\localhost\",
        r"\\127.0.0.1\",
        r"\\?\UNC\localhost\",
        r"\\?\UNC\127.0.0.1\",
    ];
    let (rest, mark) = match shares.into_iter().find_map(after) {
        Some(rest) => (rest, '$'),
        // Cursor writes `/c:/a`.
        None => (
            [r"\\?\", r"\\.\", r"\??\", r"\", ""]
                .into_iter()
                .find_map(after)?,
            ':',
        ),
    };
    let letter = rest.chars().next().filter(char::is_ascii_alphabetic)?;
    let rest = rest[1..].strip_prefix(mark)?;
    let rest = rest.strip_prefix('\\').or(rest.is_empty().then_some(""))?;
    Some(format!(r"{}:\{rest}", letter.to_ascii_uppercase()))
}

/// A word as PowerShell must be given it. The command prompt takes all but the last form too.
pub fn shell_word(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || r"\/:._-=".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into()
    } else if !word.contains(['$', '`', '"', '%', '“', '”', '„']) && !word.ends_with('\\') {
        format!("\"{word}\"")
    } else {
        let doubled = word
            .chars()
            .flat_map(|c| std::iter::repeat_n(c, if "'‘’‚‛".contains(c) { 2 } else { 1 }));
        format!("'{}'", doubled.collect::<String>())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn names_that_windows_reads_as_something_else_are_refused() {
        for name in [
            r"..\up",
            r"a\.git",
            "C:",
            "C:a.md",
            r"\\host",
            "a.md:secret",
            "a.md::$DATA",
            "private::$INDEX_ALLOCATION",
            "private.",
            "private ",
            "...",
            ".. ",
            "priv*",
            "priv<",
            "a?",
            "a\"md",
            "a|b",
            "a\n",
            "NUL",
            "nul.md",
            "Con .tar.gz",
            "COM1",
            "lpt³.md",
            "conin$",
        ] {
            assert!(name_refusal(name).is_some(), "{name}");
        }
        for name in [
            "a.md",
            " a",
            ".obsidian",
            "1~2월.md",
            "console.md",
            "COM10",
            "com.md",
            "my.nul",
            "c#",
            "a：b",
        ] {
            assert_eq!(name_refusal(name), None, "{name}");
        }
    }

    /// A disk with `Private notes/.env`, a junction, and a folder that OneDrive keeps.
    fn look_up(path: &str) -> io::Result<Option<Listed>> {
        let (name, attributes, reparse_tag) = match path.to_uppercase().as_str() {
            "PRIVAT~1" | "PRIVATE NOTES" => ("Private notes", 0x10, 0),
            "PRIVATE NOTES/ENV~1" => (".env", 0, 0),
            "1~2.MD" => ("1~2.md", 0, 0),
            "JUNCTI~1" => ("junction out", 0x410, 0xa000_0003),
            "LINK" => ("link", 0x410, 0xa000_000c),
            "CLOUD" => ("cloud", 0x410, 0x9000_701a),
            "CLOUD/GIT~1" => (".git", 0x10, 0),
            "JUNCTION OUT/A" | "LINK/A" => panic!("{path} lies behind a link"),
            "LOCKED" => return Err(ErrorKind::PermissionDenied.into()),
            _ => return Ok(None),
        };
        Ok(Some(Listed {
            name: name.into(),
            attributes,
            reparse_tag,
        }))
    }

    #[test]
    fn short_names_and_other_cases_give_the_name_on_disk() {
        for (path, real) in [
            ("privat~1/env~1", "Private notes/.env"),
            ("PRIVATE NOTES/New/1~2장.md", "Private notes/New/1~2장.md"),
            ("1~2.MD", "1~2.md"),
            ("Cloud/GIT~1", "cloud/.git"),
            ("JUNCTI~1/a", "junction out/a"),
            ("LINK/a", "link/a"),
            ("", ""),
        ] {
            assert_eq!(spelling(path, look_up).unwrap(), real);
        }
        assert!(spelling("locked/a", look_up).is_err());
    }

    #[test]
    fn a_short_name_that_names_nothing_yet_is_refused() {
        for path in ["env~1", "cloud/PRIVA~12.MD", "GIT~2/config", "gone/ENV~1"] {
            assert!(spelling(path, look_up).is_err(), "{path}");
        }
        for path in ["2024~2025.md", "a~b.md", "1 ~2.md", "a.md~1"] {
            assert_eq!(spelling(path, look_up).unwrap(), path);
        }
    }

    #[test]
    fn an_event_with_a_short_name_counts_for_the_folder_above() {
        for (path, above) in [
            ("a/b/LONGNA~1.MD", "a/b"),
            ("새폴더~1/a.md", ""),
            ("a/1~2.md", "a/1~2.md"),
            ("", ""),
        ] {
            assert_eq!(above_short_names(path), above);
        }
    }

    #[test]
    fn paths_on_other_computers_devices_and_relative_paths_are_not_local() {
        for path in [
            r"\\host\share\a",
            r"\\?\UNC\host\c$\a",
            r"\\localhost\share",
            r"\\localhost.evil\c$",
            r"\\.\pipe\a",
            r"\\?\GLOBALROOT\Device",
            r"\\c:\a",
            "c:a",
            r"\a",
            "a",
            "",
            "가:",
        ] {
            assert_eq!(drive_path(path), None, "{path}");
        }
    }

    #[test]
    fn words_are_quoted_so_that_nothing_in_them_runs() {
        assert_eq!(shell_word(r"C:\노트\a.exe"), r"C:\노트\a.exe");
        assert_eq!(shell_word(r"C:\My notes"), r#""C:\My notes""#);
        assert_eq!(shell_word("$(a)'s ’"), "'$(a)''s ’’'");
    }

    proptest! {
        #![proptest_config(crate::seeded::config())]

        #[test]
        fn every_form_of_a_local_path_gives_the_same(
            drive in r"(|/|\\\\\?\\|//\./|\\\?\?\\)[cC]:|(//|\\\\\?\\unc\\)(LocalHost|127\.0\.0\.1)\\[cC]\$",
            names in prop::collection::vec("[a-z가-힣$~]{1,4}", 0..4),
            slash in r"/|\\",
        ) {
            let path = [&[drive][..], &names].concat().join(&slash);
            prop_assert_eq!(drive_path(&path), Some(format!(r"C:\{}", names.join(r"\"))));
        }

        #[test]
        fn a_name_that_is_allowed_is_one_that_windows_leaves_as_it_is(name in r"[a. :\\$~]{1,6}") {
            let opened = name.split([':', '\\']).next().unwrap().trim_end_matches(['.', ' ']);
            prop_assert_eq!(name_refusal(&name).is_none(), opened == name);
        }
    }
}
