//! Indexing a large mailbox, against notmuch on the same messages.

use super::{
    Bench,
    client::Client,
    servers::{Notedock, work_folder},
    table::{self, Target},
};
use crate::{process::output, stats};
use anyhow::{Result, ensure};
use serde_json::json;
use std::{
    fs,
    io::{BufWriter, Write},
    path::Path,
    process::Command,
    time::{Duration, Instant},
};
use walkdir::WalkDir;

const MESSAGES: usize = 100_000;
/// Each is added alone, after a pause.
const NEW_MESSAGES: usize = 7;
/// Every tenth message has a picture of this many lines of Base64, which makes 2 GB in all.
const PICTURE_LINES: usize = 2350;

fn message(number: usize, text: &str) -> String {
    let head = format!(
        "From: Sender {0} <s{0}@example.com>\nTo: reader@example.com\nSubject: Message {number}\n\
         Date: Mon, 4 Mar 2030 12:00:00 +0000\nMessage-ID: <{number}@example.com>\nMIME-Version: 1.0\n",
        number % 500
    );
    let body = format!(
        "Content-Type: text/plain; charset=utf-8\n\nmark{number}\n{}\n",
        text.replace("\nFrom ", "\nfrom ")
    );
    if !number.is_multiple_of(10) {
        return head + &body;
    }
    let picture = format!("{}\n", "QUJD".repeat(19)).repeat(PICTURE_LINES);
    format!(
        "{head}Content-Type: multipart/mixed; boundary=part\n\n--part\n{body}--part\n\
         Content-Type: image/jpeg; name=photo.jpg\nContent-Transfer-Encoding: base64\n\n{picture}--part--\n"
    )
}

fn append(mailbox: &mut impl Write, message: &str) -> Result<()> {
    Ok(writeln!(
        mailbox,
        "From - Mon Mar  4 12:00:00 2030\n{message}"
    )?)
}

/// The same messages as an mbox and as a Maildir, each with 2 KB of a note's text.
fn write_mail(vault: &Path, mailbox: &Path, maildir: &Path) -> Result<()> {
    let notes = WalkDir::new(vault)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    let text = String::from_iter(notes.filter_map(|note| fs::read_to_string(note.path()).ok()));
    ensure!(text.len() > 1 << 20, "the vault has too little text");
    let mut mailbox = BufWriter::new(fs::File::create(mailbox)?);
    for number in 0..MESSAGES {
        let start = text.floor_char_boundary(number * 2003 % (text.len() - 2000));
        let message = message(number, &text[start..text.floor_char_boundary(start + 2000)]);
        append(&mut mailbox, &message)?;
        fs::write(maildir.join(number.to_string()), message)?;
    }
    Ok(mailbox.flush()?)
}

fn finds(client: &mut Client, number: usize) -> Result<bool> {
    let (answer, _) = client.call("search", json!({"query": format!("\"mark{number}\"")}))?;
    Ok(answer["hits"][0]["title"] == format!("Message {number}"))
}

pub fn against_notmuch(bench: &Bench) -> Result<()> {
    output(Command::new("notmuch").arg("--version"))?;
    fs::remove_dir_all(work_folder("mail")?)?;
    let config = "limits.source_time = '30m'\n[plugins.documents]\nfolders.documents = 'mbox'\n";
    let (folder, notedock) = (
        work_folder("mail/mbox")?,
        Notedock::new(&bench.binary, "mail", config)?,
    );
    finds(&mut notedock.start()?, 0)?;
    let mailbox = folder.join("all.mbox");
    write_mail(
        &bench.vault.path,
        &mailbox,
        &work_folder("mail/maildir/cur")?,
    )?;

    let mut client = notedock.start()?;
    ensure!(
        finds(&mut client, MESSAGES - 1)?,
        "the last message is not found"
    );
    let (whole, peak) = (client.age(), client.process.status("VmHWM")?);
    let mut waits = vec![];
    for number in (MESSAGES..).take(NEW_MESSAGES) {
        std::thread::sleep(Duration::from_secs(20));
        append(
            &mut fs::OpenOptions::new().append(true).open(&mailbox)?,
            &message(number, "New."),
        )?;
        let appended = Instant::now();
        while !finds(&mut client, number)? {}
        waits.push(appended.elapsed().as_secs_f64());
    }
    drop(client);

    fs::remove_dir_all(notedock.home.join("state/cache/data"))?;
    let mut killed = notedock.start()?;
    killed.send(
        "tools/call",
        json!({"name": "search", "arguments": {"query": "a"}}),
    )?;
    std::thread::sleep(Duration::from_secs_f64(whole / 2.0));
    drop(killed);
    let mut client = notedock.start()?;
    ensure!(
        finds(&mut client, MESSAGES - 1)?,
        "the last message is not found after the kill"
    );
    let rest = client.age();
    drop(client);

    let settings = notedock.home.join("notmuch.conf");
    fs::write(
        &settings,
        format!(
            "[database]\npath={}\n",
            notedock.home.join("maildir").display()
        ),
    )?;
    let started = Instant::now();
    output(
        Command::new("notmuch")
            .args(["new", "--quiet"])
            .env("NOTMUCH_CONFIG", settings),
    )?;
    let peer = started.elapsed().as_secs_f64();

    table::times(
        "Indexing a 2 GB mailbox of 100,000 messages",
        whole,
        ("notmuch", peer),
        Target::AtMost(2.0),
    );
    table::sizes(
        "Peak memory",
        peak,
        ("the mailbox", mailbox.metadata()?.len() as f64),
        Target::Unset,
    );
    table::times(
        "One more message, until search shows it, median",
        stats::median(&waits),
        ("all of them", whole),
        Target::OneIn(100.0),
    );
    table::times(
        "The slowest of those messages",
        stats::percentile(&waits, 1.0),
        ("all of them", whole),
        Target::Unset,
    );
    table::times(
        "Both runs together, with a kill half way",
        whole / 2.0 + rest,
        ("one run", whole),
        Target::AtMost(1.05),
    );
    Ok(fs::remove_dir_all(&notedock.home)?)
}
