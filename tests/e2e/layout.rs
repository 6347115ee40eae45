//! The host's modules keep to the order that docs/contributing.md gives them.

use regex::Regex;
use std::{collections::BTreeSet, fs, path::Path};

/// The modules that Rust code names after `crate::`, also inside `crate::{…}`.
fn imported(code: &str) -> BTreeSet<String> {
    let tokens = Regex::new(r"\w+|::|[{},]").unwrap();
    let code = Regex::new("//.*").unwrap().replace_all(code, "");
    let mut modules = BTreeSet::new();
    for (start, prefix) in code.match_indices("crate::") {
        let (mut depth, mut starts_path) = (0, true);
        for token in tokens
            .find_iter(&code[start + prefix.len()..])
            .map(|one| one.as_str())
        {
            match token {
                "{" => depth += 1,
                "}" => depth -= 1,
                name if starts_path => drop(modules.insert(name.into())),
                _ => {}
            }
            starts_path = depth == 1 && matches!(token, "{" | ",");
            if depth == 0 {
                break;
            }
        }
    }
    modules
}

#[test]
fn imports_are_found_in_paths_and_in_groups() {
    let code = "use crate::{a::{x, y}, b,\n}; // crate::z\nfn f() { crate::c::d(crate::e::F) }";
    assert_eq!(Vec::from_iter(imported(code)), ["a", "b", "c", "e"]);
}

#[test]
fn no_module_imports_one_above_it() {
    let project = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(project.join("docs/contributing.md")).unwrap();
    let table = page
        .lines()
        .skip_while(|line| *line != "| Module | Job |")
        .skip(2);
    let order: Vec<_> = table.map_while(|row| row.split('`').nth(1)).collect();

    let (source, mut faults) = (project.join("host/src"), vec![]);
    for file in walkdir::WalkDir::new(&source).into_iter().flatten() {
        let Some(relative) =
            (file.path().strip_prefix(&source).ok()).filter(|_| file.file_type().is_file())
        else {
            continue;
        };
        let module = Path::new(relative.iter().next().unwrap())
            .file_stem()
            .unwrap();
        if module == "lib" || module == "main" {
            continue;
        }
        let Some(place) = order.iter().position(|listed| module == *listed) else {
            faults.push(format!("{} has no row in the table", module.display()));
            continue;
        };
        for other in imported(&fs::read_to_string(file.path()).unwrap()) {
            if order[..place].contains(&other.as_str()) {
                faults.push(format!("{} imports {other}", relative.display()));
            }
        }
    }
    assert_eq!(faults, [""; 0]);
}
