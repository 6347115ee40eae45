//! Turns text into a model's tokens.

use super::description::Description;
use anyhow::{Context, Result};
use kitoken::{Definition, InsertionPosition, Kitoken};

pub struct Tokenizer {
    encoder: Kitoken,
    /// The tokens that stand before and after every text.
    ends: [u32; 2],
    most_tokens: usize,
    lower_case: bool,
}

impl Tokenizer {
    pub fn new(json: &[u8], description: &Description) -> Result<Self> {
        let mut definition = Definition::from_tokenizers_slice(json)?;
        // The file's own padding and truncation are those of the last training run.
        definition.config.processing.clear();
        let special = |names: [&str; 2], position| {
            let templates = definition.config.templates.iter();
            let named = templates
                .filter(|one| one.position == position)
                .map(|one| one.content.as_str());
            let mut ids = named.chain(names).filter_map(|name| {
                let found = definition
                    .specials
                    .iter()
                    .find(|one| one.bytes == name.as_bytes());
                found.map(|token| token.id)
            });
            ids.next()
                .with_context(|| format!("it has no token {}", names[0]))
        };
        let ends = [
            special(["[CLS]", "<s>"], InsertionPosition::SequenceStart)?,
            special(["[SEP]", "</s>"], InsertionPosition::SequenceEnd)?,
        ];
        Ok(Self {
            encoder: Kitoken::from_definition(definition)?,
            ends,
            most_tokens: description.most_tokens,
            lower_case: description.lower_case,
        })
    }

    pub fn is_one_token(&self, word: &str) -> bool {
        let word = word.to_lowercase();
        let tokens = self
            .encoder
            .encode(&word, false)
            .ok()
            .filter(|tokens| tokens.len() == 1);
        // It may be the token for unknown words.
        let spelled = tokens.and_then(|tokens| self.encoder.decode(tokens, false).ok());
        spelled.is_some_and(|spelled| spelled.trim_ascii() == word.as_bytes())
    }

    /// Those of the start of `text`, if it is longer than the model takes.
    pub fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let text = if self.lower_case {
            text.to_lowercase()
        } else {
            text
        };
        let mut tokens = self.encoder.encode(text, false)?;
        tokens.truncate(self.most_tokens - 2);
        Ok([&self.ends[..1], &tokens, &self.ends[1..]].concat())
    }
}
