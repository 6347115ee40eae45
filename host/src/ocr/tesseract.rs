//! Runs Tesseract as an outside program, under limits.

use crate::{platform, text, wit::page_images::Pixels};
use anyhow::{Context, Result, ensure};
use std::{process::Stdio, time::Duration};
use tokio::{io::AsyncWriteExt, process::Command, time::timeout};

pub const INSTALLING: &str = "Install Tesseract with its languages, and put it on the PATH. On Debian or Ubuntu, run \
    `apt install tesseract-ocr tesseract-ocr-kor`. On macOS, run `brew install tesseract tesseract-lang`. On Windows, run \
    `winget install UB-Mannheim.TesseractOCR --interactive`, and tick Korean.";
const MEMORY: u64 = 1 << 30;
const PROCESSOR_TIME: Duration = Duration::from_secs(120);
/// It gives way to every other program, so on a busy machine a page takes far longer than its own work.
const WAITING_TIME: Duration = Duration::from_secs(20 * 60);

fn command() -> Command {
    // A desktop client starts its servers without the shell's PATH.
    let usual = [
        "/opt/homebrew/bin/tesseract",
        "/usr/local/bin/tesseract",
        r"C:\Program Files\Tesseract-OCR\tesseract.exe",
    ];
    let folders = std::env::var_os("PATH")
        .map(|path| Vec::from_iter(std::env::split_paths(&path)))
        .unwrap_or_default();
    let on_path = folders.iter().map(|folder| {
        folder
            .join("tesseract")
            .with_extension(std::env::consts::EXE_EXTENSION)
    });
    let program = on_path
        .chain(usual.map(Into::into))
        .find(|path| path.is_absolute() && path.is_file());
    let mut command = platform::command(program.unwrap_or("tesseract".into()));
    // Its threads spin, and cost more time than they save.
    command.env("OMP_THREAD_LIMIT", "1").kill_on_drop(true);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

/// Says what is missing, unless Tesseract runs and has these languages.
pub async fn check(languages: &str) -> Result<(), String> {
    let listed = match timeout(PROCESSOR_TIME, command().arg("--list-langs").output()).await {
        Ok(Ok(output)) => {
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
        }
        Ok(Err(error)) => return Err(format!("Tesseract cannot be run: {error}")),
        Err(_) => return Err("Tesseract does not answer".into()),
    };
    match languages
        .split('+')
        .find(|language| listed.lines().all(|line| line.trim() != *language))
    {
        Some(missing) => Err(format!("Tesseract lacks the language `{missing}`")),
        None => Ok(()),
    }
}

pub async fn read(pixels: &Pixels, languages: &str, gives_way: bool) -> Result<String> {
    let mut child = command()
        // Without that option, Korean gets a space after every syllable.
        .args([
            "stdin",
            "stdout",
            "--dpi",
            "300",
            "-l",
            languages,
            "-c",
            "preserve_interword_spaces=1",
        ])
        .spawn()
        .context("cannot start Tesseract")?;
    // It has no pixels yet, so the limits hold for all of its work on them.
    let _limits = platform::limit_program(&child, MEMORY, PROCESSOR_TIME, gives_way)
        .context("cannot limit Tesseract")?;
    let mut input = child.stdin.take().expect("it is piped");
    let work = async {
        // If it has died, its status says why.
        input
            .write_all(format!("P5\n{} {}\n255\n", pixels.width, pixels.height).as_bytes())
            .await
            .ok();
        input.write_all(&pixels.grey).await.ok();
        drop(input);
        child.wait_with_output().await
    };
    let output = timeout(WAITING_TIME, work)
        .await
        .with_context(|| format!("Tesseract was stopped after {WAITING_TIME:?}"))??;
    ensure!(
        output.status.success(),
        "Tesseract failed ({}), perhaps at its limit of {} or {PROCESSOR_TIME:?}: {}",
        output.status,
        text::size(MEMORY),
        text::clip(
            &text::one_line(&String::from_utf8_lossy(&output.stderr)),
            200
        )
    );
    let lines = Vec::from_iter(
        String::from_utf8_lossy(&output.stdout)
            .lines()
            .map(text::shared::one_line),
    );
    Ok(lines.join("\n").trim().into())
}
