//! Runs a small BERT or XLM-R sentence-transformers model, from the files that its hub has.

mod description;
mod encoder;
mod layers;
mod tokenizer;
mod weights;

pub use description::Description;

use crate::search::{Embed, Vector};
use anyhow::{Context, Result};
use description::{TOKENIZER, WEIGHTS};
use encoder::Encoder;
use rayon::ThreadPoolBuilder;
use sha2::{Digest, Sha256};
use std::path::Path;
use tokenizer::Tokenizer;
use weights::Weights;

/// Raise this when the same text would get other chunks or another vector.
const FORMAT: u32 = 1;
const LARGEST_TOKENIZER: u64 = 64 << 20;
/// A token is about this many bytes of UTF-8, in English, Korean and Chinese alike.
const BYTES_A_TOKEN: usize = 4;
/// Longer chunks blur their subjects, and cost more for each token.
const MOST_CHUNK_TOKENS: usize = 320;

/// Queries that have nothing to do with each other. What their vectors share is what any query has.
const UNRELATED: [&str; 20] = [
    "umbrella",
    "tax refund",
    "when does the lease run out",
    "symptoms of a vitamin deficiency",
    "who won the chess final?",
    "database index tuning",
    "history of Peru",
    "stuff",
    "why",
    "good ideas for later",
    "이사 준비",
    "환율은 왜 올랐나?",
    "등산",
    "机票多少钱",
    "会議の場所",
    "Fahrrad kaufen",
    "¿dónde está la llave?",
    "погода",
    "xkqz",
    "list",
];

pub struct Model {
    /// Differs between models whose vectors do not compare.
    pub id: String,
    description: Description,
    tokenizer: Tokenizer,
    encoder: Encoder,
    generic: Vector,
}

impl Model {
    /// Those that every model has.
    pub const FILES: [&str; 3] = ["config.json", TOKENIZER, WEIGHTS];

    pub fn load(folder: &Path) -> Result<Self> {
        Self::read(folder)
            .with_context(|| format!("cannot use the model in {}", crate::text::path(folder)))
    }

    fn read(folder: &Path) -> Result<Self> {
        let description = Description::read(folder)?;
        let mut identity = Sha256::new_with_prefix(format!("{FORMAT} {description:?}"));
        let mut read_tokenizer = || {
            let json = crate::disk::read(&folder.join(TOKENIZER), LARGEST_TOKENIZER)?;
            identity.update(&json);
            Tokenizer::new(&json, &description)
        };
        let tokenizer =
            read_tokenizer().with_context(|| format!("its {TOKENIZER} cannot be used"))?;
        let encoder = Weights::open(&folder.join(WEIGHTS))
            .and_then(|weights| Encoder::load(&weights, &description, &mut identity))
            .with_context(|| format!("its {WEIGHTS} cannot be used"))?;
        let id = hex::encode(&identity.finalize()[..16]);
        let mut model = Self {
            id,
            description,
            tokenizer,
            encoder,
            generic: Vector::default(),
        };
        let unrelated = UNRELATED.iter().map(|text| model.embed_query(text));
        model.generic = Vector::mean(&unrelated.collect::<Result<Vec<_>>>()?);
        Ok(model)
    }

    pub fn longest_chunk(&self) -> usize {
        self.description.most_tokens.min(MOST_CHUNK_TOKENS) * BYTES_A_TOKEN
    }

    /// With the number of its tokens.
    pub fn embed_chunk(&self, text: &str) -> Result<(Vector, usize)> {
        self.embed(&self.description.passage_prompt, text)
    }

    fn embed(&self, prompt: &str, text: &str) -> Result<(Vector, usize)> {
        let tokens = self.tokenizer.tokens(&format!("{prompt}{text}"))?;
        // rten would otherwise spread one text over all cores, at the priority of rayon's own pool.
        let one_thread = ThreadPoolBuilder::new().num_threads(1).build()?;
        let values = one_thread.install(|| self.encoder.encode(&tokens))?;
        Ok((Vector::new(&values), tokens.len()))
    }

    fn embed_query(&self, text: &str) -> Result<Vector> {
        Ok(self.embed(&self.description.query_prompt, text)?.0)
    }
}

impl Embed for Model {
    fn query(&self, text: &str) -> Result<Vector, String> {
        self.embed_query(text).map_err(|error| format!("{error:#}"))
    }

    fn generic(&self) -> &Vector {
        &self.generic
    }

    fn knows(&self, word: &str) -> bool {
        self.tokenizer.is_one_token(word)
    }
}
