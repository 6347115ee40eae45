//! What databases from other programs expect of SQLite, and the bundled one lacks or refuses.

use super::guard::AuthorizerState;
use regex::{Captures, Regex, RegexBuilder};
use rusqlite::{Connection, Result, config::DbConfig, functions::FunctionFlags, types::ValueRef};
use std::{cmp::Ordering, sync::LazyLock};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

const PATTERN_BYTES: usize = 1 << 20;

/// The indexes that were sorted by one of Android's collations, as quoted `TABLE INDEXED BY INDEX`.
const ANDROID_INDEXES: &str = r#"
    SELECT json_group_array(DISTINCT format('"%w" INDEXED BY "%w"', m.tbl_name, l.name))
    FROM sqlite_schema m, pragma_index_list(m.tbl_name) l, pragma_index_xinfo(l.name) x
    WHERE m.sql REGEXP '(?i)localized|unicode|phonebook' AND m.rootpage > 0
      AND upper(x.coll) IN ('LOCALIZED', 'UNICODE', 'PHONEBOOK')"#;

pub fn add_regexp(connection: &mut Connection) -> Result<()> {
    let pure = FunctionFlags::SQLITE_UTF8
        | FunctionFlags::SQLITE_DETERMINISTIC
        | FunctionFlags::SQLITE_INNOCUOUS;
    let text = |value: ValueRef<'_>| match value {
        ValueRef::Null => None,
        ValueRef::Integer(integer) => Some(integer.to_string()),
        ValueRef::Real(real) => Some(format!("{real:?}")),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
            Some(String::from_utf8_lossy(bytes).into_owned())
        }
    };
    connection.create_scalar_function("regexp", 2, pure, move |context| {
        let compile = |pattern: String| {
            RegexBuilder::new(&pattern)
                .size_limit(PATTERN_BYTES)
                .build()
        };
        let regex =
            context.get_or_create_aux(0, |pattern| text(pattern).map(compile).transpose())?;
        Ok((*regex)
            .as_ref()
            .zip(text(context.get_raw(1)))
            .map(|(regex, text)| regex.is_match(&text)))
    })
}

/// Android sorts with ICU, in the phone's language. These come close, but an index in that order
/// would give wrong rows. SQLite stops using an index once it has missed the index's collation.
pub fn add_android_collations(
    connection: &mut Connection,
    authorizer: &AuthorizerState,
) -> Result<()> {
    let indexes: Vec<String> =
        serde_json::from_str(&authorizer.value(connection, ANDROID_INDEXES)?).unwrap_or_default();
    for index in indexes {
        connection.prepare(&format!("SELECT * FROM {index}")).ok();
    }
    connection.create_collation("LOCALIZED", by_letters)?;
    connection.create_collation("PHONEBOOK", by_letters)?;
    connection.create_collation("UNICODE", |a, b| {
        by_letters(a, b).then_with(|| a.nfd().cmp(b.nfd()))
    })
}

/// With no regard to case and accents.
fn by_letters(a: &str, b: &str) -> Ordering {
    fn letters(text: &str) -> impl Iterator<Item = char> {
        text.nfd()
            .filter(|&letter| !is_combining_mark(letter))
            .flat_map(char::to_lowercase)
    }
    letters(a).cmp(letters(b))
}

/// Whether `"text"` that names no column is taken for a string, as old views need.
pub fn allow_quoted_strings(connection: &Connection, allow: bool) -> Result<()> {
    connection
        .set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, allow)
        .map(drop)
}

/// Refuses a statement whose own double quotes name nothing, which would pass for a string.
pub fn check_quoted_names(connection: &Connection, sql: &str) -> Result<()> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)'[^']*'|`[^`]*`|\[[^\]]*\]|--[^\n]*|/\*.*?(?:\*/|$)|"((?:[^"]|"")*)""#)
            .expect("it is valid")
    });
    if !sql.contains('"') {
        return Ok(());
    }
    // A name in backticks is never a string.
    let strict = QUOTED.replace_all(sql, |found: &Captures<'_>| match found.get(1) {
        Some(name) => format!(
            "`{}`",
            name.as_str().replace("\"\"", "\"").replace('`', "``")
        ),
        None => found[0].into(),
    });
    let Err(error) = connection.prepare(&strict) else {
        return Ok(());
    };
    // SQLite's own error for the statement as written says more, unless it is about a view.
    allow_quoted_strings(connection, false)?;
    let as_written = connection.prepare(sql).map(drop);
    allow_quoted_strings(connection, true)?;
    as_written.map_err(|own| {
        let message = super::errors::message(&own);
        let is_about_a_view = message
            .split('"')
            .nth(1)
            .is_some_and(|name| !sql.contains(&format!("\"{name}\"")));
        if is_about_a_view { error } else { own }
    })
}
