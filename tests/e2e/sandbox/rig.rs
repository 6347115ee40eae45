//! A world with the probe under test, and `echo` as the plugin that must keep being answered.

use crate::support::*;
use serde_json::{Value, json};

pub const READ: &str = "folders.data = 'data'\n";
pub const WRITE: &str = "folders.data = { path = 'data', write = true }\n";
pub const DATABASE: &str = "databases.db = 'db.sqlite'\n";
/// Longer than a test waits, so that whatever ends a call is not its time limit.
pub const UNHURRIED: &str = "limits.time = '20m'\n";

/// `entry` is the probe's grants and limits.
pub fn config(entry: &str) -> String {
    let (echo, probe) = (fixture("echo"), fixture("probe"));
    format!(
        "{NO_BUNDLED}[plugins.echo]\nfile = '{echo}'\n[plugins.probe]\nfile = '{probe}'\n{entry}"
    )
}

/// It has `data/a.md`, and beside it `outside/secret.md` and `db.sqlite`.
pub fn world(entry: &str) -> World {
    let world = World::new();
    world
        .config(&config(entry))
        .write("data/a.md", "alpha")
        .write("outside/secret.md", "outside")
        .database("db.sqlite", "CREATE TABLE t (a); INSERT INTO t VALUES (1)");
    world
}

/// False where the system makes none. A test that has more to show then goes on without it.
pub fn link(world: &World, path: &str, target: impl AsRef<std::path::Path>) -> bool {
    symlink(target.as_ref(), &world.path(path))
}

/// The names in a folder, sorted.
pub fn names(world: &World, folder: &str) -> Vec<String> {
    let entries = world.path(folder).read_dir().unwrap();
    let mut names: Vec<String> = entries
        .map(|entry| entry.unwrap().file_name().to_string_lossy().into())
        .collect();
    names.sort();
    names
}

pub trait Probing {
    /// Another plugin is answered.
    fn echoes(&mut self);
    /// The call is a tool error that has `why`, and the host lives on.
    fn refuses(&mut self, tool: &str, arguments: Value, why: &str) -> String;
    /// Starts a call that does not end, and sees another plugin answered meanwhile.
    fn start_endless(&mut self, tool: &str, arguments: Value) -> Value;
    fn cancel(&mut self, id: &Value);
    fn paths(&mut self) -> Value;
    fn rows(&mut self, sql: &str) -> Value;
}

impl Probing for Client {
    #[track_caller]
    fn echoes(&mut self) {
        assert_eq!(self.ok("echo", json!({"text": "alive"})), "alive");
    }

    #[track_caller]
    fn refuses(&mut self, tool: &str, arguments: Value, why: &str) -> String {
        let error = self.fails(tool, arguments);
        assert_has(&error, why);
        self.echoes();
        error
    }

    #[track_caller]
    fn start_endless(&mut self, tool: &str, arguments: Value) -> Value {
        // With the probe loaded, the call starts ahead of the echoes.
        self.ok("ping", json!({}));
        let id = self.send_call(tool, arguments);
        (0..20).for_each(|_| self.echoes());
        id
    }

    fn cancel(&mut self, id: &Value) {
        self.notify("notifications/cancelled", json!({"requestId": id}));
    }

    #[track_caller]
    fn paths(&mut self) -> Value {
        self.ok("walk", json!({}))["paths"].take()
    }

    #[track_caller]
    fn rows(&mut self, sql: &str) -> Value {
        self.ok("query", json!({"sql": sql}))["rows"].take()
    }
}
