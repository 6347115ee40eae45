//! BERT's encoder, which is XLM-R's too.

use super::{
    description::{Description, Pooling},
    layers::{LayerNorm, Linear, attention},
    weights::{Table, Weights},
};
use anyhow::{Context, Result};
use rten_simd::SimdUnaryOp;
use rten_vecmath::Gelu;
use sha2::{Digest, Sha256};

/// The wide middle of a layer is done for this many tokens at a time, which stay in the CPU's cache.
const BLOCK: usize = 96;

pub struct Encoder {
    words: Table,
    /// Each with the first token type added.
    positions: Vec<f32>,
    norm: LayerNorm,
    layers: Vec<Layer>,
    width: usize,
    heads: usize,
    pooling: Pooling,
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    attended: Linear,
    attention_norm: LayerNorm,
    intermediate: Linear,
    output: Linear,
    output_norm: LayerNorm,
}

/// Reads layers, and hashes enough of each tensor to tell one training from another.
struct Loader<'a> {
    weights: &'a Weights,
    identity: &'a mut Sha256,
    width: usize,
    epsilon: f32,
}

impl Loader<'_> {
    fn read(&mut self, name: &str, rows: usize, columns: usize) -> Result<Vec<f32>> {
        let values = self.weights.read(name, rows, columns)?;
        for value in values.iter().step_by(1 + values.len() / 4096) {
            self.identity.update(value.to_le_bytes());
        }
        Ok(values)
    }

    fn linear(&mut self, name: &str, outputs: usize, inputs: usize) -> Result<Linear> {
        let weight = self.read(&format!("{name}.weight"), outputs, inputs)?;
        Ok(Linear::new(
            &weight,
            self.read(&format!("{name}.bias"), 1, outputs)?,
        ))
    }

    fn norm(&mut self, name: &str) -> Result<LayerNorm> {
        Ok(LayerNorm {
            weight: self.read(&format!("{name}.LayerNorm.weight"), 1, self.width)?,
            bias: self.read(&format!("{name}.LayerNorm.bias"), 1, self.width)?,
            epsilon: self.epsilon,
        })
    }

    fn layer(&mut self, number: usize, inner: usize) -> Result<Layer> {
        let (at, width) = (|name| format!("encoder.layer.{number}.{name}"), self.width);
        Ok(Layer {
            query: self.linear(&at("attention.self.query"), width, width)?,
            key: self.linear(&at("attention.self.key"), width, width)?,
            value: self.linear(&at("attention.self.value"), width, width)?,
            attended: self.linear(&at("attention.output.dense"), width, width)?,
            attention_norm: self.norm(&at("attention.output"))?,
            intermediate: self.linear(&at("intermediate.dense"), inner, width)?,
            output: self.linear(&at("output.dense"), width, inner)?,
            output_norm: self.norm(&at("output"))?,
        })
    }
}

impl Encoder {
    pub fn load(
        weights: &Weights,
        description: &Description,
        identity: &mut Sha256,
    ) -> Result<Self> {
        const WORDS: &str = "embeddings.word_embeddings.weight";
        let shape = &description.shape;
        let (width, first) = (shape.hidden_size, shape.first_position());
        let epsilon = shape.layer_norm_eps.unwrap_or(1e-12);
        let mut loader = Loader {
            weights,
            identity,
            width,
            epsilon,
        };

        let words = weights.table(WORDS, width)?;
        loader.read(WORDS, words.rows.min(1000), width)?;
        let kind = loader.read("embeddings.token_type_embeddings.weight", 1, width)?;
        let rows = first + description.most_tokens;
        let mut positions = loader.read("embeddings.position_embeddings.weight", rows, width)?;
        positions.drain(..first * width);
        positions
            .iter_mut()
            .zip(kind.iter().cycle())
            .for_each(|(value, kind)| *value += kind);

        let norm = loader.norm("embeddings")?;
        let layers = (0..shape.num_hidden_layers)
            .map(|number| loader.layer(number, shape.intermediate_size));
        Ok(Self {
            words,
            positions,
            norm,
            layers: layers.collect::<Result<_>>()?,
            width,
            heads: shape.num_attention_heads,
            pooling: description.pooling,
        })
    }

    /// The pooled vector of one or more tokens.
    pub fn encode(&self, tokens: &[u32]) -> Result<Vec<f32>> {
        let width = self.width;
        let mut x = Vec::with_capacity(tokens.len() * width);
        for &token in tokens {
            let row = self.words.read(token as usize..token as usize + 1);
            x.extend(row.context("the model's table of words cannot be used")?);
        }
        x = self.norm.apply(x, &self.positions);
        for (number, layer) in (1..).zip(&self.layers) {
            // Nothing would read what the last layer makes of the other tokens.
            let only_first = number == self.layers.len() && self.pooling == Pooling::First;
            let wanted = if only_first { &x[..width] } else { &x[..] };
            let parts = [
                layer.query.apply(wanted)?,
                layer.key.apply(&x)?,
                layer.value.apply(&x)?,
            ];
            let mixed = attention(parts.each_ref().map(Vec::as_slice), width, self.heads)?;
            let attended = layer
                .attention_norm
                .apply(layer.attended.apply(&mixed)?, wanted);
            x.clear();
            for block in attended.chunks(BLOCK * width) {
                let mut inner = layer.intermediate.apply(block)?;
                Gelu {}.map_mut(&mut inner);
                x.extend(layer.output_norm.apply(layer.output.apply(&inner)?, block));
            }
        }
        let column = |at: usize| x[at..].iter().step_by(width).copied();
        Ok(match self.pooling {
            Pooling::First => x[..width].to_vec(),
            Pooling::Last => x[x.len() - width..].to_vec(),
            // A sum points the same way.
            Pooling::Mean => (0..width).map(|at| column(at).sum()).collect(),
            Pooling::Max => (0..width)
                .map(|at| column(at).fold(f32::MIN, f32::max))
                .collect(),
        })
    }
}
