//! A tiny BERT, written as a hub has one. Its layer passes each word on as it is, and words of one
//! meaning share a vector, so a test can tell what is near what.

use super::World;
use safetensors::{Dtype, tensor::TensorView};
use serde_json::{Map, json};

const WIDTH: usize = 32;
const SPECIAL: [&str; 4] = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"];
const MEANINGS: [&[&str]; 6] = [
    &["car", "automobile", "자동차"],
    &["doctor", "physician", "의사"],
    &["money", "cash", "salary"],
    &["dog", "puppy"],
    &["sea", "ocean"],
    &["volcano"],
];

impl World {
    pub fn model(&self, folder: &str) -> &Self {
        let (mut vocabulary, mut words) = (Map::new(), vec![0.0; SPECIAL.len() * WIDTH]);
        vocabulary.extend(
            SPECIAL
                .iter()
                .zip(0..)
                .map(|(token, id)| (token.to_string(), id.into())),
        );
        for (meaning, synonyms) in MEANINGS.iter().enumerate() {
            for word in *synonyms {
                vocabulary.insert(word.to_string(), vocabulary.len().into());
                words.extend((0..WIDTH).map(|at| f32::from(at == meaning)));
            }
        }
        let mut tensors = vec![(
            "embeddings.word_embeddings.weight".to_owned(),
            vec![vocabulary.len(), WIDTH],
            words,
        )];
        let mut add = |name: String, shape: &[usize], value: f32| {
            tensors.push((name, shape.into(), vec![value; shape.iter().product()]))
        };
        add(
            "embeddings.position_embeddings.weight".into(),
            &[128, WIDTH],
            0.0,
        );
        add(
            "embeddings.token_type_embeddings.weight".into(),
            &[2, WIDTH],
            0.0,
        );
        for name in [
            "embeddings",
            "encoder.layer.0.attention.output",
            "encoder.layer.0.output",
        ] {
            add(format!("{name}.LayerNorm.weight"), &[WIDTH], 1.0);
            add(format!("{name}.LayerNorm.bias"), &[WIDTH], 0.0);
        }
        for name in [
            "attention.self.query",
            "attention.self.key",
            "attention.self.value",
            "attention.output.dense",
            "intermediate.dense",
            "output.dense",
        ] {
            add(
                format!("encoder.layer.0.{name}.weight"),
                &[WIDTH, WIDTH],
                0.0,
            );
            add(format!("encoder.layer.0.{name}.bias"), &[WIDTH], 0.0);
        }
        let bytes: Vec<Vec<u8>> = tensors
            .iter()
            .map(|(.., values)| {
                values
                    .iter()
                    .flat_map(|value| value.to_le_bytes())
                    .collect()
            })
            .collect();
        let views = tensors
            .into_iter()
            .zip(&bytes)
            .map(|((name, shape, _), bytes)| {
                (name, TensorView::new(Dtype::F32, shape, bytes).unwrap())
            });
        self.write(
            &format!("{folder}/model.safetensors"),
            safetensors::serialize(views, None).unwrap(),
        );

        let config = json!({
            "model_type": "bert", "hidden_size": WIDTH, "intermediate_size": WIDTH,
            "num_attention_heads": 2, "num_hidden_layers": 1, "max_position_embeddings": 128,
        });
        let added = SPECIAL.iter().zip(0..).map(|(token, id)| {
            json!({
                "id": id, "content": token, "special": true,
                "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
            })
        });
        let tokenizer = json!({
            "version": "1.0",
            "added_tokens": added.collect::<Vec<_>>(),
            "normalizer": {"type": "Lowercase"},
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "model": {
                "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
                "max_input_chars_per_word": 100, "vocab": vocabulary,
            },
        });
        self.write(&format!("{folder}/config.json"), config.to_string())
            .write(&format!("{folder}/tokenizer.json"), tokenizer.to_string())
    }
}
