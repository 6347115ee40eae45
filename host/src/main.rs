//! The `notedock` command.

fn main() -> std::process::ExitCode {
    notedock::main()
}
