//! Gives each table a name of its own.

use crate::text::shared::composed;
use std::collections::{HashMap, HashSet};

/// Only letters, digits and single underscores, so that most names need no quotes.
fn plain(name: &str) -> String {
    let name = composed(name);
    let words = name
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    match Vec::from_iter(words).join("_") {
        name if name.is_empty() || name.to_lowercase().starts_with("sqlite_") => {
            format!("table_{name}")
        }
        name => name,
    }
}

/// Each table has names to choose from, the shortest first. Tables that would share a name all go on to
/// their next, so that a query which still uses it fails, and does not read the wrong one. A table that has
/// only one name keeps it.
pub fn assign(choices: &[Vec<String>]) -> Vec<String> {
    let choices = Vec::from_iter(
        choices
            .iter()
            .map(|all| Vec::from_iter(all.iter().map(|name| plain(name)))),
    );
    let mut chosen = vec![0; choices.len()];
    loop {
        let mut users = HashMap::<String, Vec<usize>>::new();
        for (table, choice) in chosen.iter().enumerate() {
            users
                .entry(choices[table][*choice].to_lowercase())
                .or_default()
                .push(table);
        }
        let clashing = users
            .into_values()
            .filter(|tables| tables.len() > 1)
            .flatten();
        let movable =
            Vec::from_iter(clashing.filter(|table| chosen[*table] + 1 < choices[*table].len()));
        if movable.is_empty() {
            break;
        }
        movable.into_iter().for_each(|table| chosen[table] += 1);
    }
    let mut taken = HashSet::new();
    let name = |(all, choice): (&Vec<String>, usize)| {
        let numbered = (2..).map(|number| format!("{}_{number}", all[choice]));
        let mut names = [all[choice].clone()].into_iter().chain(numbered);
        names
            .find(|name| taken.insert(name.to_lowercase()))
            .unwrap_or_default()
    };
    choices.iter().zip(chosen).map(name).collect()
}
