//! What a sentence-transformers folder says about its model.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use std::{collections::HashMap, path::Path};

pub const WEIGHTS: &str = "model.safetensors";
pub const TOKENIZER: &str = "tokenizer.json";
/// BERT-large has 302 million, and would take days over a vault.
const MOST_LAYER_WEIGHTS: usize = 100_000_000;

#[derive(Debug)]
pub struct Description {
    pub shape: Shape,
    pub pooling: Pooling,
    /// With the tokens that start and end a text.
    pub most_tokens: usize,
    pub lower_case: bool,
    pub query_prompt: String,
    pub passage_prompt: String,
}

#[derive(Debug, Deserialize)]
pub struct Shape {
    model_type: String,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_attention_heads: usize,
    pub num_hidden_layers: usize,
    max_position_embeddings: usize,
    pub layer_norm_eps: Option<f32>,
    pad_token_id: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pooling {
    First,
    Last,
    Mean,
    Max,
}

#[derive(Deserialize)]
struct Module {
    path: String,
    r#type: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    max_seq_length: Option<usize>,
    do_lower_case: Option<bool>,
    prompts: Option<HashMap<String, Option<String>>>,
    default_prompt_name: Option<String>,
    /// A tokenizer with no limit has 1e30.
    model_max_length: Option<f64>,
}

impl Shape {
    /// XLM-R counts positions from after its padding id.
    pub fn first_position(&self) -> usize {
        match self.model_type.as_str() {
            "bert" => 0,
            _ => self.pad_token_id.unwrap_or(1).saturating_add(1),
        }
    }
}

impl Description {
    /// Reads only the small files, so it is a quick check of a folder.
    pub fn read(folder: &Path) -> Result<Self> {
        ensure!(folder.is_dir(), "it is not a folder");
        let config: Value = json(folder, "config.json")?.context("it has no config.json")?;
        let kind = config["model_type"].as_str().unwrap_or("unnamed");
        ensure!(
            matches!(kind, "bert" | "xlm-roberta"),
            "it is a `{kind}` model. Only `bert` and `xlm-roberta` models run here"
        );
        for (key, known) in [
            ("hidden_act", "gelu"),
            ("position_embedding_type", "absolute"),
        ] {
            let value = config[key].as_str().unwrap_or(known);
            ensure!(
                value == known,
                "its {key} is `{value}`. Only `{known}` runs here"
            );
        }
        let shape: Shape = serde_json::from_value(config).context("its config.json is wrong")?;
        let (width, inner) = (shape.hidden_size, shape.intermediate_size);
        let weights = [
            width,
            width.saturating_mul(2).saturating_add(inner),
            shape.num_hidden_layers,
        ];
        ensure!(
            weights.into_iter().fold(2, usize::saturating_mul) <= MOST_LAYER_WEIGHTS,
            "its layers have more than {MOST_LAYER_WEIGHTS} weights. Take a small or base model"
        );
        ensure!(
            width > 0 && inner > 0 && width.is_multiple_of(shape.num_attention_heads),
            "the sizes in its config.json do not fit together"
        );
        for name in [WEIGHTS, TOKENIZER] {
            ensure!(folder.join(name).is_file(), "it has no {name}");
        }

        let settings = |name| json::<Settings>(folder, name).map(Option::unwrap_or_default);
        let limits = settings("sentence_bert_config.json")?;
        let Settings {
            prompts,
            default_prompt_name,
            ..
        } = settings("config_sentence_transformers.json")?;
        let prompts = prompts.unwrap_or_default();
        // Newer versions save an empty `document` beside a model's own `passage`.
        let prompt = |names: &[&str]| {
            let own = names.iter().filter_map(|name| prompts.get(*name));
            let found = own.min_by_key(|prompt| prompt.as_ref().is_none_or(String::is_empty));
            let found = found.or_else(|| prompts.get(default_prompt_name.as_ref()?));
            found.cloned().flatten().unwrap_or_default()
        };
        let (query_prompt, passage_prompt) = (
            prompt(&["query"]),
            prompt(&["document", "passage", "corpus"]),
        );
        let tokenizers_limit = settings("tokenizer_config.json")?
            .model_max_length
            .map(|length| length as usize);
        let positions = shape
            .max_position_embeddings
            .saturating_sub(shape.first_position());
        let most_tokens = positions.min(
            limits
                .max_seq_length
                .or(tokenizers_limit)
                .unwrap_or(usize::MAX),
        );
        ensure!(
            most_tokens >= 8,
            "it takes only {most_tokens} tokens at a time"
        );
        Ok(Self {
            pooling: pooling(
                folder,
                !(query_prompt.is_empty() && passage_prompt.is_empty()),
            )?,
            most_tokens,
            lower_case: limits.do_lower_case == Some(true),
            query_prompt,
            passage_prompt,
            shape,
        })
    }
}

/// A plain transformers folder has no modules, and sentence-transformers takes its mean.
fn pooling(folder: &Path, has_prompt: bool) -> Result<Pooling> {
    let mut config = "1_Pooling/config.json".to_owned();
    for module in json::<Vec<Module>>(folder, "modules.json")?.unwrap_or_default() {
        match module.r#type.rsplit('.').next().unwrap_or_default() {
            "Transformer" | "Normalize" => {}
            "Pooling" => {
                config = format!("{}/config.json", module.path);
                ensure!(folder.join(&config).exists(), "it has no {config}");
            }
            other => bail!("it has a `{other}` module, which does not run here"),
        }
    }
    let Some(config) = json::<serde_json::Map<String, Value>>(folder, &config)? else {
        return Ok(Pooling::Mean);
    };
    ensure!(
        !(has_prompt && config.get("include_prompt") == Some(&Value::Bool(false))),
        "it leaves its prompts out of the pooling (include_prompt), which does not run here"
    );
    let modes = config.iter().filter_map(|(key, value)| match key.as_str() {
        "pooling_mode" => value.as_str(),
        _ => key.strip_prefix("pooling_mode_").filter(|_| value == true),
    });
    Ok(match modes.collect::<Vec<_>>()[..] {
        ["cls" | "cls_token"] => Pooling::First,
        ["lasttoken"] => Pooling::Last,
        ["mean" | "mean_tokens" | "mean_sqrt_len_tokens"] => Pooling::Mean,
        ["max" | "max_tokens"] => Pooling::Max,
        ref other => bail!(
            "it pools by `{}`, which does not run here",
            other.join(" and ")
        ),
    })
}

fn json<T: DeserializeOwned>(folder: &Path, name: &str) -> Result<Option<T>> {
    let text = match crate::disk::read_text(&folder.join(name)) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
        text => text.with_context(|| format!("its {name} cannot be read"))?,
    };
    serde_json::from_str(&text).with_context(|| format!("its {name} is wrong"))
}
