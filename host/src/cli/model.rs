//! `model add`, `model remove` and `model embed`: the model for search by meaning.

use super::{Options, output};
use crate::{
    install::model::{self, KNOWN},
    meaning::Model,
};
use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use serde_json::json;
use std::process::ExitCode;

const ADD: &str = "\
It comes from HF_ENDPOINT, or else from Hugging Face, through the proxy in HTTPS_PROXY if there is one.
Your notes never leave this computer. For any other model, download its folder and give --model DIR.";

#[derive(Subcommand)]
pub enum Command {
    /// Download a model, and turn it on in the config
    #[command(after_help = ADD)]
    Add {
        #[arg(default_value = KNOWN[0].name, value_parser = KNOWN.map(|model| model.name))]
        name: String,
    },
    /// Turn it off, and delete what `model add` downloaded and the vectors
    Remove,
    /// Print the vector of each line of standard input, as JSON
    Embed,
}

impl Command {
    pub async fn run(self, options: Options) -> Result<ExitCode> {
        match self {
            Self::Add { name } => add(&options, &name).await?,
            Self::Remove => remove(&options)?,
            Self::Embed => embed(&options)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

async fn add(options: &Options, name: &str) -> Result<()> {
    // Before the download, which a config with a mistake would waste.
    options.read_config()?;
    model::turn_on(
        name,
        &options.config_file()?,
        &options.state_dir()?,
        output::download_bar(),
    )
    .await?;
    output::say(&format!(
        "Search by meaning is on, with {name}.\n\
         A server embeds your notes in the background. `notedock index`, with the same flags, does it now."
    ));
    Ok(())
}

fn remove(options: &Options) -> Result<()> {
    ensure!(
        options.model.is_none(),
        "nothing was removed, because `model remove` is about the config's model and the downloaded ones, and not about the folder in --model"
    );
    let was_on = model::turn_off(&options.config_file()?, &options.state_dir()?)?;
    output::say(if was_on {
        "Search by meaning is off."
    } else {
        "The config names no model."
    });
    Ok(())
}

fn embed(options: &Options) -> Result<()> {
    let folder = options.read_config()?.model;
    let folder =
        folder.context("there is no model. Run `notedock model add`, or give --model DIR")?;
    let model = Model::load(&folder)?;
    for line in std::io::stdin().lines() {
        let (vector, tokens) = model.embed_chunk(&line?)?;
        output::say(&json!({"tokens": tokens, "vector": vector.to_floats()}).to_string());
    }
    Ok(())
}
