//! Downloads a model whose files are known by their hashes, and turns it on or off in the config.

use super::config_file;
use crate::{disk, net, text};
use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use reqwest::{StatusCode, header::CONTENT_TYPE};
use std::{
    fs::{self, File},
    io::{ErrorKind, Seek, SeekFrom},
    path::{Path, PathBuf},
};

const HUB: &str = "https://huggingface.co";

pub struct Known {
    pub name: &'static str,
    commit: &'static str,
    files: [KnownFile; 6],
}

/// Its name, size and SHA-256.
type KnownFile = (&'static str, u64, &'static str);

/// The default comes first.
pub const KNOWN: [Known; 2] = [
    Known {
        name: "ibm-granite/granite-embedding-107m-multilingual",
        commit: "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
        files: [
            (
                "config.json",
                697,
                "aa3b6a5d1d6efeacdb844fb8ba773556463af2195003ad5e70a6f014d11be9cf",
            ),
            (
                "modules.json",
                350,
                "21ddb3037a55ebf4549eb5c1dc44c3f28f10b56ec7f1335c92fd90e5b30d88ac",
            ),
            (
                "sentence_bert_config.json",
                54,
                "ed20daeb5b882c3e1f116ce7b3d53e6643d11063aa9baaa31f5ae91770cfad8f",
            ),
            (
                "1_Pooling/config.json",
                191,
                "7fae3727656cff4a760964a58f1e4b31695c97c75d2e26346df32a87d494bbca",
            ),
            (
                "tokenizer.json",
                9_081_382,
                "7fc9e475f2ac473f070052d92b0c46ec2b91d9cd672935feb6fd837a65d33f78",
            ),
            (
                "model.safetensors",
                214_000_232,
                "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283",
            ),
        ],
    },
    Known {
        name: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        commit: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        files: [
            (
                "config.json",
                645,
                "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
            ),
            (
                "modules.json",
                229,
                "8f4b264b80206c830bebbdcae377e137925650a433b689343a63bdc9b3145460",
            ),
            (
                "sentence_bert_config.json",
                53,
                "70f4448f31320443fe3557cacea5abf2dcc4915dda8c80646bec9f3bb0aa5a1f",
            ),
            (
                "1_Pooling/config.json",
                190,
                "4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23",
            ),
            (
                "tokenizer.json",
                9_081_518,
                "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
            ),
            (
                "model.safetensors",
                470_641_600,
                "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
            ),
        ],
    },
];

impl Known {
    fn size(&self) -> u64 {
        self.files.iter().map(|(_, size, _)| size).sum()
    }

    fn is_in(&self, folder: &Path) -> bool {
        self.files.iter().all(|(name, _, sha256)| {
            File::open(folder.join(name)).is_ok_and(|file| has_hash(&file, sha256))
        })
    }

    /// Completes `file`, which may hold what an earlier run got of it.
    async fn download(
        &self,
        (name, size, sha256): KnownFile,
        file: &mut File,
        bar: &ProgressBar,
    ) -> Result<()> {
        let hub = std::env::var("HF_ENDPOINT")
            .ok()
            .filter(|hub| !hub.is_empty());
        let hub = hub.as_deref().unwrap_or(HUB).trim_end_matches('/');
        let client = net::client(&hub.parse().context("HF_ENDPOINT is not a URL")?)?;
        let get = |revision| client.get(format!("{hub}/{}/resolve/{revision}/{name}", self.name));
        let (before, mut is_from_start) = (bar.position(), false);
        while !has_hash(file, sha256) {
            if file.metadata()?.len() >= size {
                file.set_len(0)?;
                ensure!(
                    !is_from_start,
                    "it is not the file that this notedock knows: its SHA-256 differs"
                );
            }
            let kept = file.seek(SeekFrom::End(0))?;
            is_from_start |= kept == 0;
            bar.set_position(before + kept);
            let mut request = get(self.commit);
            let mut response = net::send_for_rest(&request, kept).await?;
            // A mirror may keep only the main branch.
            if response.status() == StatusCode::NOT_FOUND {
                request = get("main");
                response = net::send_for_rest(&request, kept).await?;
            }
            let response = response.error_for_status()?;
            let kind = response.headers().get(CONTENT_TYPE);
            ensure!(
                !kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/html")),
                "the answer is a web page, such as a network's login"
            );
            let length = net::save_rest((&request, response), kept, size, &mut *file, bar).await?;
            ensure!(length > kept, "it ended after {length} of {size} bytes");
        }
        bar.set_position(before + size);
        Ok(file.sync_all()?)
    }
}

fn has_hash(file: &File, sha256: &str) -> bool {
    disk::sha256(file).is_ok_and(|found| hex::encode(found) == sha256)
}

pub async fn turn_on(name: &str, config: &Path, state_dir: &Path, bar: ProgressBar) -> Result<()> {
    let known = KNOWN
        .iter()
        .find(|model| model.name == name)
        .context("there is no such model")?;
    bar.set_length(known.size());
    let folder = install(known, &state_dir.join("models"), &bar).await?;
    config_file::change(config, |document| {
        config_file::set(
            document.as_table_mut(),
            "model",
            config_file::path_text(&folder)?,
        );
        Ok(())
    })
}

/// Also deletes the downloaded models and the vectors. False if the config named no model.
pub fn turn_off(config: &Path, state_dir: &Path) -> Result<bool> {
    let was_on = config_file::read(config)?.contains_key("model");
    if was_on {
        config_file::change(config, |document| Ok(document.remove("model")))?;
    }
    for folder in ["models", "cache/vectors"].map(|name| state_dir.join(name)) {
        match fs::remove_dir_all(&folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            removed => removed.with_context(|| format!("cannot delete {}", text::path(&folder)))?,
        }
    }
    Ok(was_on)
}

/// Gives the model's folder inside `models`. It appears whole, or not at all.
async fn install(model: &Known, models: &Path, bar: &ProgressBar) -> Result<PathBuf> {
    let cannot = || format!("cannot write to {}", text::path(models));
    let _lock = disk::lock_folder(models).with_context(cannot)?;
    let folder = models.join(model.name.rsplit('/').next().unwrap_or_default());
    if model.is_in(&folder) {
        return Ok(folder);
    }
    // What has arrived stays here, for the next run to go on with.
    let draft = folder.with_added_extension("partial");
    for known @ (name, ..) in model.files {
        let path = draft.join(name);
        fs::create_dir_all(path.parent().unwrap_or(models)).with_context(cannot)?;
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false);
        let mut file = options.open(path).with_context(cannot)?;
        model.download(known, &mut file, bar).await.with_context(|| {
            format!(
                "nothing was installed, but what has arrived is kept for the next try. {name} of {} could not be downloaded",
                model.name
            )
        })?;
    }
    fs::remove_dir_all(&folder).ok();
    crate::platform::retry_change(|| fs::rename(&draft, &folder)).with_context(cannot)?;
    Ok(folder)
}
