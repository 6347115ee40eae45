//! What a plugin's SQL may do. SQLite decides, from the parsed statement: nothing here reads SQL text.

use rusqlite::{
    Connection, Result,
    config::DbConfig,
    hooks::{AuthAction, AuthContext, Authorization},
    limits::Limit,
};
use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

pub const MAX_SQL: usize = 100_000;
/// SQLite cannot count memory by connection, so this is for all of them together.
const HEAP: u64 = 1 << 30;

const SCHEMA_PRAGMAS: [&str; 7] = [
    "table_info",
    "table_xinfo",
    "table_list",
    "index_list",
    "index_info",
    "index_xinfo",
    "foreign_key_list",
];
const DENIED_FUNCTIONS: [&str; 4] = ["load_extension", "fts3_tokenizer", "fts5", "sqlite_log"];

/// Lets the host's own statements past the authorizer.
pub struct Pass(Arc<AtomicBool>);

impl Pass {
    /// Never through the statement cache, where a plugin could reuse what was authorised here.
    pub fn run(&self, connection: &Connection, sql: &str) -> Result<()> {
        self.0.store(true, Ordering::Relaxed);
        let outcome = connection.execute_batch(sql);
        self.0.store(false, Ordering::Relaxed);
        outcome
    }
}

pub fn install(connection: &mut Connection, cache: bool) -> Result<Pass> {
    for (option, on) in [
        (DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true),
        (DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false),
        (DbConfig::SQLITE_DBCONFIG_DQS_DML, false),
        (DbConfig::SQLITE_DBCONFIG_DQS_DDL, false),
        (DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY, false),
        (DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false),
    ] {
        connection.set_db_config(option, on)?;
    }
    connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    connection.set_limit(Limit::SQLITE_LIMIT_SQL_LENGTH, MAX_SQL as i32)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 1000)?;
    let pass = Arc::new(AtomicBool::new(false));
    let passing = pass.clone();
    connection.authorizer(Some(move |context: AuthContext<'_>| {
        let allowed =
            passing.load(Ordering::Relaxed) || reads(&context) || cache && builds(&context);
        if allowed {
            Authorization::Allow
        } else {
            Authorization::Deny
        }
    }))?;
    let pass = Pass(pass);
    // Sorts stay in memory, under its limit. On disk they would have none.
    pass.run(
        connection,
        &format!("PRAGMA hard_heap_limit = {HEAP}; PRAGMA temp_store = MEMORY"),
    )?;
    Ok(pass)
}

fn reads(context: &AuthContext<'_>) -> bool {
    match context.action {
        AuthAction::Select | AuthAction::Read { .. } | AuthAction::Recursive => true,
        AuthAction::Function { function_name } => !DENIED_FUNCTIONS
            .iter()
            .any(|denied| denied.eq_ignore_ascii_case(function_name)),
        // FTS5 asks for these itself.
        AuthAction::Pragma {
            pragma_name: "data_version" | "page_size",
            pragma_value: None,
        } => true,
        AuthAction::Pragma { pragma_name, .. } => SCHEMA_PRAGMAS
            .iter()
            .any(|allowed| allowed.eq_ignore_ascii_case(pragma_name)),
        _ => false,
    }
}

/// Views and triggers are left out: a long chain of them makes SQLite recurse on the host's stack.
fn builds(context: &AuthContext<'_>) -> bool {
    context.database_name != Some("temp")
        && match context.action {
            AuthAction::CreateVtable { module_name, .. } => ["fts5", "fts5vocab"]
                .iter()
                .any(|allowed| allowed.eq_ignore_ascii_case(module_name)),
            AuthAction::CreateTable { .. }
            | AuthAction::CreateIndex { .. }
            | AuthAction::DropTable { .. }
            | AuthAction::DropIndex { .. }
            | AuthAction::DropVtable { .. }
            | AuthAction::Reindex { .. }
            | AuthAction::Analyze { .. }
            | AuthAction::Insert { .. }
            | AuthAction::Update { .. }
            | AuthAction::Delete { .. } => true,
            _ => false,
        }
}
