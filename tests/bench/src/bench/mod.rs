//! `bench`: runs the chosen measures. Each prints its rows as it ends; details go to standard error.

mod backlog;
mod calls;
mod client;
mod documents;
mod jobs;
mod mail;
mod meaning;
mod refresh;
mod search;
mod servers;
mod size;
mod spreadsheets;
mod start;
mod table;
mod team;
mod vault;

use crate::inputs::{existing, queries};
use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use servers::Notedock;
use std::{path::PathBuf, time::Instant};
use vault::Vault;

pub use table::hardware;

#[derive(Args)]
pub struct Options {
    /// The notedock binary, built in release
    notedock: PathBuf,
    /// A folder of notes. It is only read
    #[arg(long, value_name = "DIR")]
    vault: PathBuf,
    /// A folder with ten times as many notes, for `index`, `scale` and `edit`
    #[arg(long, value_name = "DIR")]
    large_vault: Option<PathBuf>,
    /// A folder of PDFs, for `documents`
    #[arg(long, value_name = "DIR")]
    pdfs: Option<PathBuf>,
    /// Another build of notedock, for `write` to compare with
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// A model's folder, for `embedding` and `meaning`
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,
    /// A shell command that runs that model in onnxruntime, and prints `int8: N tokens a second`
    #[arg(long, value_name = "COMMAND")]
    embedding_peer: Option<String>,
    /// The measures to run [default: all]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    only: Vec<Measure>,
    /// Give mcpvault, which is slow, only every tenth query, and start it only once
    #[arg(long)]
    quick: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Measure {
    /// Search time against mcpvault and ripgrep, and peak memory after the searches
    Search,
    /// Phrases, regular expressions and other operators against ripgrep
    Operators,
    /// The tokens that a model embeds in a second
    Embedding,
    /// Search time, memory and start with a model
    Meaning,
    /// A start with warm caches
    Start,
    /// A start with nothing compiled and nothing indexed
    FirstStart,
    /// A start with the plugins compiled and nothing indexed
    FirstIndex,
    /// A call to a Rust plugin against native and TypeScript servers
    Echo,
    /// SQL over a million orders against the sqlite3 shell
    Aggregate,
    /// Loading and summing a large CSV file against the sqlite3 shell and DuckDB
    Spreadsheets,
    /// From an edit in another program until search shows it
    Edit,
    /// An edit through the notes plugin
    Write,
    /// One edit of 1,000 notes against 1,000 single edits
    WriteMany,
    /// Questions about properties, tasks and links against ripgrep
    Jobs,
    /// Indexing the large vault against the small one
    Index,
    /// Search time and peak memory in the large vault against the small one
    Scale,
    /// Reading PDFs against pdftotext
    Documents,
    /// Indexing a mailbox of 100,000 messages against notmuch
    Mail,
    /// The requests that a refresh of 3,000 remote pages takes
    Refresh,
    /// 50 plugins against 3
    Plugins,
    /// 50 people with their own folders against one person
    Team,
    /// Memory under large answers, on stdio and over HTTP
    Backlog,
    /// The CPU that an idle server uses
    Idle,
}

struct Bench {
    binary: PathBuf,
    baseline: Option<PathBuf>,
    model: Option<PathBuf>,
    embedding_peer: Option<String>,
    vault: Vault,
    large: Option<Vault>,
    pdfs: Option<PathBuf>,
    quick: bool,
}

impl Bench {
    fn warm(&self, vault: &Vault) -> Result<Notedock> {
        Notedock::on(&self.binary, vault)?.warmed()
    }

    fn measure(&self, measure: Measure) -> Result<()> {
        match (measure, &self.large) {
            (Measure::Search, _) => search::against_peers(self),
            (Measure::Operators, _) => search::operators(self),
            (Measure::Embedding | Measure::Meaning, _) => match &self.model {
                Some(model) if measure == Measure::Meaning => meaning::search(self, model),
                Some(model) => meaning::embedding(self, model),
                None => {
                    eprintln!("{measure:?} is left out, as it needs --model");
                    Ok(())
                }
            },
            (Measure::FirstIndex, _) => start::first_index(self),
            (Measure::Start, _) => start::warm(self),
            (Measure::FirstStart, _) => start::first(self),
            (Measure::Echo, _) => calls::echo(self),
            (Measure::Aggregate, _) => calls::aggregate(self),
            (Measure::Spreadsheets, _) => spreadsheets::against_sqlite(self),
            (Measure::Mail, _) => mail::against_notmuch(self),
            (Measure::Refresh, _) => refresh::three_pages(self),
            (Measure::Plugins, _) => calls::many_plugins(self),
            (Measure::Backlog, _) => {
                backlog::unread(self).and_then(|()| backlog::in_a_session(self))
            }
            (Measure::Team, _) => team::against_one_person(self),
            (Measure::Idle, _) => calls::idle(self),
            (Measure::Write, _) => jobs::write(self),
            (Measure::WriteMany, _) => jobs::write_many(self),
            (Measure::Jobs, _) => jobs::ask(self),
            (Measure::Edit, _) => size::edit(self),
            (Measure::Documents, _) => match &self.pdfs {
                Some(folder) => documents::against_pdftotext(self, folder),
                None => {
                    eprintln!("{measure:?} is left out, as it needs --pdfs");
                    Ok(())
                }
            },
            (Measure::Index, Some(large)) => size::index(self, large),
            (Measure::Scale, Some(large)) => size::search(self, large),
            (Measure::Index | Measure::Scale, None) => {
                eprintln!("{measure:?} is left out, as it needs --large-vault");
                Ok(())
            }
        }
    }
}

pub fn run(options: Options) -> Result<()> {
    let bench = Bench {
        binary: existing(&options.notedock)?,
        baseline: options.baseline.as_deref().map(existing).transpose()?,
        model: options.model.as_deref().map(existing).transpose()?,
        embedding_peer: options.embedding_peer,
        vault: Vault::open(&options.vault)?,
        large: (options.large_vault.as_deref().map(Vault::open)).transpose()?,
        pdfs: options.pdfs.as_deref().map(existing).transpose()?,
        quick: options.quick,
    };
    let measures = match options.only.as_slice() {
        [] => Measure::value_variants(),
        chosen => chosen,
    };
    let load = table::load();
    println!("{}", table::HEAD);
    for &measure in measures {
        let started = Instant::now();
        (bench.measure(measure)).with_context(|| format!("cannot measure {measure:?}"))?;
        eprintln!("{measure:?} took {:.1?}", started.elapsed());
    }
    println!("\n- Hardware: {}; load {load} at the start.", hardware());
    println!("- Peers: {}.", table::peers());
    let large = (bench.large.iter()).map(|large| format!(" and {large}"));
    let (large, count) = (large.collect::<String>(), queries().len());
    println!("- Input: {}{large}; {count} queries.", bench.vault);
    Ok(())
}
