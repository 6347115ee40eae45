//! What a plugin's SQL may do. SQLite decides, from the parsed statement: nothing here reads SQL text.

use super::spill::Spill;
use parking_lot::Mutex;
use rusqlite::{
    Connection, Result,
    config::DbConfig,
    hooks::{AuthAction, AuthContext, Authorization},
    limits::Limit,
};
use std::collections::HashSet;
use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicUsize, Ordering},
};

pub const MAX_SQL: usize = 100_000;
/// SQLite recurses on the host's stack, once for each level of an expression. It bounds the levels as
/// written, but then joins the expressions of nested queries and of generated columns into one. That
/// takes about 500 bytes of stack for a byte of SQL, or 1000 for a level, of the 7 MiB there are.
const SHORT_SQL: usize = 8000;
/// A longer statement may have this many levels in each of this many nested queries.
const DEPTH_IN_LONG_SQL: i32 = 64;
/// A table's generated columns add to the depth of every query on it.
pub const MAX_TABLE_SQL: usize = 3000;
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
/// These may be read, and not set. FTS5 asks for the first two itself.
const HEADER_PRAGMAS: [&str; 8] = [
    "data_version",
    "page_size",
    "user_version",
    "application_id",
    "schema_version",
    "encoding",
    "page_count",
    "freelist_count",
];
const DENIED_FUNCTIONS: [&str; 4] = ["load_extension", "fts3_tokenizer", "fts5", "sqlite_log"];

pub type Reads = HashSet<(String, String)>;

/// Tells the authorizer whether it is looking at a plugin's statement or at the host's own.
pub struct AuthorizerState(Arc<CurrentStatement>);

#[derive(Default)]
struct CurrentStatement {
    is_hosts: AtomicBool,
    sql_length: AtomicUsize,
    /// The tables and columns that it reads, if those are being recorded.
    reads: Mutex<Option<Reads>>,
}

impl AuthorizerState {
    /// Readies the connection for a plugin's statement.
    pub fn admit(&self, connection: &Connection, sql: &str) -> Result<()> {
        let long = sql.len() > SHORT_SQL;
        self.0.sql_length.store(sql.len(), Ordering::Relaxed);
        let depth = if long { DEPTH_IN_LONG_SQL } else { 1000 };
        connection.set_limit(Limit::SQLITE_LIMIT_EXPR_DEPTH, depth)?;
        Ok(())
    }

    /// What was read since the last call. Recording starts with the first.
    pub fn take_reads(&self) -> Reads {
        self.0
            .reads
            .lock()
            .replace(Reads::new())
            .unwrap_or_default()
    }

    /// The first value that the host's own SQL gives.
    pub fn value(&self, connection: &Connection, sql: &str) -> Result<String> {
        self.0.is_hosts.store(true, Ordering::Relaxed);
        let outcome = connection.query_row(sql, [], |row| row.get(0));
        self.0.is_hosts.store(false, Ordering::Relaxed);
        outcome
    }

    /// Runs the host's own SQL. Never through the statement cache, where a plugin could reuse what was authorised here.
    pub fn run(&self, connection: &Connection, sql: &str) -> Result<()> {
        self.0.is_hosts.store(true, Ordering::Relaxed);
        let outcome = connection.execute_batch(sql);
        self.0.is_hosts.store(false, Ordering::Relaxed);
        outcome
    }
}

pub fn install(connection: &mut Connection, cache: bool) -> Result<AuthorizerState> {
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
    let authorizer = Arc::<CurrentStatement>::default();
    let current = authorizer.clone();
    connection.authorizer(Some(move |context: AuthContext<'_>| {
        if let Some(reads) = &mut *current.reads.lock() {
            // A query such as `count(*)` names no column of a view, but the view reads the table under it.
            reads.extend(context.accessor.map(|view| (view.into(), String::new())));
            if let AuthAction::Read {
                table_name,
                column_name,
            } = context.action
            {
                reads.insert((table_name.into(), column_name.into()));
            }
        }
        let allowed = current.is_hosts.load(Ordering::Relaxed)
            || reads(&context)
            || cache && builds(&context, current.sql_length.load(Ordering::Relaxed));
        if allowed {
            Authorization::Allow
        } else {
            Authorization::Deny
        }
    }))?;
    let authorizer = AuthorizerState(authorizer);
    let sorts = if !cache && Spill::is_measurable() {
        "FILE"
    } else {
        "MEMORY"
    };
    let pragmas = format!("PRAGMA hard_heap_limit = {HEAP}; PRAGMA temp_store = {sorts}");
    authorizer.run(connection, &pragmas)?;
    Ok(authorizer)
}

fn reads(context: &AuthContext<'_>) -> bool {
    match context.action {
        AuthAction::Select | AuthAction::Read { .. } | AuthAction::Recursive => true,
        AuthAction::Function { function_name } => !DENIED_FUNCTIONS
            .iter()
            .any(|denied| denied.eq_ignore_ascii_case(function_name)),
        AuthAction::Pragma {
            pragma_name,
            pragma_value: None,
        } if HEADER_PRAGMAS
            .iter()
            .any(|allowed| allowed.eq_ignore_ascii_case(pragma_name)) =>
        {
            true
        }
        // R*Tree prepares its writes on opening. A query that writes is refused before it runs.
        AuthAction::Insert { table_name } | AuthAction::Delete { table_name } => {
            ["_node", "_rowid", "_parent"]
                .iter()
                .any(|end| table_name.ends_with(end))
        }
        AuthAction::Update { table_name, .. } => table_name.ends_with("_rowid"),
        AuthAction::Pragma { pragma_name, .. } => SCHEMA_PRAGMAS
            .iter()
            .any(|allowed| allowed.eq_ignore_ascii_case(pragma_name)),
        _ => false,
    }
}

/// Views and triggers are left out: a long chain of them makes SQLite recurse on the host's stack.
fn builds(context: &AuthContext<'_>, sql_length: usize) -> bool {
    context.database_name != Some("temp")
        && match context.action {
            AuthAction::CreateVtable { module_name, .. } => ["fts5", "fts5vocab"]
                .iter()
                .any(|allowed| allowed.eq_ignore_ascii_case(module_name)),
            AuthAction::CreateTable { .. } => sql_length <= MAX_TABLE_SQL,
            AuthAction::CreateIndex { .. }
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
