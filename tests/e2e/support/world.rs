//! A scratch folder with its own home, config and state, and the binary run in it.

use super::{Client, Profile, Wire, patiently, share_files, symlink};
use std::{
    fs,
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::mpsc,
};

pub struct World {
    root: PathBuf,
    /// Where its compiled code goes at the end, if no link leads there.
    shared: Option<PathBuf>,
    _folder: tempfile::TempDir,
}

pub struct Ran {
    pub ok: bool,
    pub stdout: String,
    pub stderr: String,
}

/// A running binary. It is killed when dropped.
pub struct Server {
    pub child: Child,
    log: tempfile::NamedTempFile,
}

/// A built plugin from `tests/fixtures/dist`.
pub fn fixture(name: &str) -> String {
    format!(
        "{}/tests/fixtures/dist/{name}.wasm",
        env!("CARGO_MANIFEST_DIR")
    )
}

impl World {
    /// A world that shares compiled code with the other tests.
    pub fn new() -> Self {
        let mut world = Self::cold();
        let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiled");
        fs::create_dir_all(&shared).unwrap();
        fs::create_dir_all(world.path("state/cache")).unwrap();
        if !symlink(&shared, &world.path("state/cache/code")) {
            share_files(&shared, &world.path("state/cache/code"));
            world.shared = Some(shared);
        }
        world
    }

    /// A world that compiles for itself.
    pub fn cold() -> Self {
        // Hard links stay on their drive.
        let place = if cfg!(windows) {
            env!("CARGO_TARGET_TMPDIR").into()
        } else {
            std::env::temp_dir()
        };
        let folder = tempfile::Builder::new()
            .prefix("notedock-test")
            .tempdir_in(place)
            .unwrap();
        let root = folder.path().canonicalize().unwrap();
        let world = Self {
            root: root.to_str().unwrap().trim_start_matches(r"\\?\").into(),
            shared: None,
            _folder: folder,
        };
        world.config("");
        world
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(super::native(relative))
    }

    /// A `file://` URI, for a root.
    pub fn uri(&self, relative: &str) -> String {
        url::Url::from_file_path(self.path(relative))
            .unwrap()
            .into()
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), contents).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// Replaces `config.toml` in one step. Its paths are relative to the world.
    pub fn config(&self, toml: &str) -> &Self {
        self.write("config.new", toml);
        super::patiently(|| fs::rename(self.path("config.new"), self.path("config.toml")));
        self
    }

    pub fn database(&self, relative: &str, sql: &str) -> &Self {
        rusqlite::Connection::open(self.path(relative))
            .unwrap()
            .execute_batch(sql)
            .unwrap();
        self
    }

    /// A program that runs in the world, with `home/` as its home and nothing else of the user's.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .env_clear()
            .env("HOME", self.path("home"));
        if cfg!(windows) {
            let folders = [
                ("USERPROFILE", "home"),
                ("APPDATA", "home/AppData/Roaming"),
                ("LOCALAPPDATA", "home/AppData/Local"),
            ];
            command.envs(folders.map(|(name, folder)| (name, self.path(folder))));
        }
        let kept = ["PATH", "NOTEDOCK_LOG", "SYSTEMROOT", "TEMP"];
        command.envs(std::env::vars().filter(|(name, _)| kept.contains(&&*name.to_uppercase())));
        command
    }

    /// The binary, with `config.toml` and `state/`.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_notedock"));
        command
            .args(["--config", "config.toml", "--state-dir", "state"])
            .args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        let output = patiently(|| self.command(args).output());
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into();
        Ran {
            ok: output.status.success(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        let ran = self.run(args);
        assert!(ran.ok, "{args:?} failed:\n{}{}", ran.stdout, ran.stderr);
        ran.stdout
    }

    /// All the output of a command that must fail.
    #[track_caller]
    pub fn fails(&self, args: &[&str]) -> String {
        let ran = self.run(args);
        assert!(!ran.ok, "{args:?} succeeded:\n{}", ran.stdout);
        ran.stdout + &ran.stderr
    }

    /// A client with no capabilities, on `serve` with these flags.
    pub fn serve(&self, flags: &[&str]) -> Client {
        self.serve_to(Profile::default(), flags)
    }

    pub fn serve_to(&self, profile: Profile, flags: &[&str]) -> Client {
        Client::new(
            Wire::stdio(self.command(&[&["serve"], flags].concat())),
            profile,
        )
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if let Some(shared) = &self.shared {
            share_files(&self.path("state/cache/code"), shared);
        }
    }
}

impl Server {
    pub fn start(mut command: Command) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(log.reopen().unwrap());
        Self {
            child: patiently(|| command.spawn()),
            log,
        }
    }

    /// Its standard error so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log.path()).unwrap()).into()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
        if std::thread::panicking() {
            eprintln!("the server's log:\n{}", self.log());
        }
    }
}

impl Wire {
    pub fn stdio(command: Command) -> Self {
        let mut server = Server::start(command);
        let (mut input, output) = (
            server.child.stdin.take().unwrap(),
            server.child.stdout.take().unwrap(),
        );
        let (sender, incoming) = mpsc::channel();
        std::thread::spawn(move || {
            for line in BufReader::new(output).lines().map_while(Result::ok) {
                sender.send(line).ok();
            }
        });
        let send = move |line: &str| drop(input.write_all(format!("{line}\n").as_bytes()));
        Self {
            send: Box::new(send),
            incoming,
            server: Some(server),
        }
    }
}
