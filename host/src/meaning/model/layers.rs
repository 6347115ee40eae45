//! The arithmetic of a transformer, on rten's kernels. A matrix is its rows, one after another.

use crate::search::vectorized;
use anyhow::Result;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::{MinMax, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};

type IntegerGemm = GemmExecutor<u8, i8, i32>;

/// A dense layer in 8-bit integers, with a scale for each output and each token.
pub struct Linear {
    weights: PackedBMatrix<i8>,
    inputs: usize,
    scales: Vec<f32>,
    /// Of each output's weights.
    sums: Vec<f32>,
    bias: Vec<f32>,
}

pub struct LayerNorm {
    pub weight: Vec<f32>,
    pub bias: Vec<f32>,
    pub epsilon: f32,
}

impl Linear {
    /// `weight` has a row for each output.
    pub fn new(weight: &[f32], bias: Vec<f32>) -> Self {
        let (gemm, inputs) = (IntegerGemm::new(), weight.len() / bias.len());
        // Without VNNI, x86 adds pairs of products in 16 bits.
        let steps = if gemm.may_saturate() { 63.0 } else { 127.0 };
        let (mut rounded, mut scales, mut sums) =
            (Vec::with_capacity(weight.len()), vec![], vec![]);
        for row in weight.chunks_exact(inputs) {
            let (least, most) = MinMax::new(row).dispatch();
            let scale = most.max(-least).max(f32::MIN_POSITIVE) / steps;
            let start = rounded.len();
            rounded.extend(
                row.iter()
                    .map(|value| low_byte(value / scale).cast_signed()),
            );
            sums.push(
                rounded[start..]
                    .iter()
                    .map(|&value| i32::from(value))
                    .sum::<i32>() as f32,
            );
            scales.push(scale);
        }
        let matrix = NdTensorView::from_data([bias.len(), inputs], &rounded[..]);
        Self {
            weights: gemm.prepack_b(matrix.transposed()),
            inputs,
            scales,
            sums,
            bias,
        }
    }

    pub fn apply(&self, x: &[f32]) -> Result<Vec<f32>> {
        let (tokens, outputs) = (x.len() / self.inputs, self.bias.len());
        let (mut rounded, mut ranges) = (Vec::with_capacity(x.len()), Vec::with_capacity(tokens));
        for row in x.chunks_exact(self.inputs) {
            let (least, most) = MinMax::new(row).dispatch();
            let scale = ((most.max(0.0) - least.min(0.0)) / 254.0).max(1e-12);
            let (zero, factor) = ((-least.min(0.0) / scale).ceil(), scale.recip());
            vectorized(
                #[inline(always)]
                || rounded.extend(row.iter().map(|value| low_byte(value * factor + zero))),
            );
            ranges.push((scale, zero));
        }
        let mut products = vec![0; tokens * outputs];
        IntegerGemm::new().gemm(
            &mut products,
            GemmInputA::Unpacked(NdTensorView::from_data([tokens, self.inputs], &rounded[..])),
            GemmInputB::Packed(&self.weights),
            GemmOptions::default(),
        )?;
        let mut y = Vec::with_capacity(products.len());
        for (row, (scale, zero)) in products.chunks_exact(outputs).zip(ranges) {
            let columns = self.scales.iter().zip(&self.sums).zip(&self.bias);
            vectorized(
                #[inline(always)]
                || {
                    y.extend(
                        row.iter()
                            .zip(columns)
                            .map(|(&product, ((own, sum), bias))| {
                                (product as f32 - zero * sum) * own * scale + bias
                            }),
                    );
                },
            );
        }
        Ok(y)
    }
}

/// Rounds to an integer, and gives its lowest byte. Adding this number pushes the fraction out of a
/// float, which vectorises where a cast does not.
#[inline(always)]
fn low_byte(value: f32) -> u8 {
    (value + 12_582_912.0).to_bits() as u8
}

impl LayerNorm {
    /// Normalises the sum of `x` and `residual`.
    pub fn apply(&self, mut x: Vec<f32>, residual: &[f32]) -> Vec<f32> {
        x.iter_mut()
            .zip(residual)
            .for_each(|(value, other)| *value += other);
        let width = self.weight.len();
        for row in x.chunks_exact_mut(width) {
            let mean = Sum::new(row).dispatch() / width as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.weight),
                bias: 0.0,
                element_bias: Some(&self.bias),
            };
            Normalize::new_mut(row, options).dispatch();
        }
        x
    }
}

/// Scaled dot-product attention. There may be fewer queries than keys.
pub fn attention(
    [queries, keys, values]: [&[f32]; 3],
    width: usize,
    heads: usize,
) -> Result<Vec<f32>> {
    let (gemm, size) = (GemmExecutor::<f32>::new(), width / heads);
    let (asking, tokens) = (queries.len() / width, keys.len() / width);
    let (mut shares, mut mixed) = (vec![0.0; asking * tokens], vec![0.0; asking * size]);
    let mut all = vec![0.0; queries.len()];
    for start in (0..width).step_by(size) {
        let [queries, keys, values] = [queries, keys, values].map(|matrix| {
            let shape = [matrix.len() / width, size];
            NdTensorView::from_slice_with_strides(shape, &matrix[start..], [width, 1])
        });
        gemm.gemm(
            &mut shares,
            GemmInputA::Unpacked(queries?),
            GemmInputB::Unpacked(keys?.transposed()),
            GemmOptions {
                alpha: (size as f32).sqrt().recip(),
                ..GemmOptions::default()
            },
        )?;
        for row in shares.chunks_exact_mut(tokens) {
            Softmax::new_mut(row).dispatch();
        }
        gemm.gemm(
            &mut mixed,
            GemmInputA::Unpacked(NdTensorView::from_data([asking, tokens], &shares[..])),
            GemmInputB::Unpacked(values?),
            GemmOptions::default(),
        )?;
        for (row, head) in all.chunks_exact_mut(width).zip(mixed.chunks_exact(size)) {
            row[start..start + size].copy_from_slice(head);
        }
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::vec, prelude::*};

    fn dot(ours: &[f32], theirs: &[f32]) -> f32 {
        ours.iter()
            .zip(theirs)
            .map(|(ours, theirs)| ours * theirs)
            .sum()
    }

    proptest! {
        #![proptest_config(proptest::test_runner::Config { cases: 16, ..crate::seeded::config() })]

        #[test]
        fn integers_give_what_floats_do(
            weight in vec(-1.0_f32..1.0, 5 * 40), bias in vec(-1.0_f32..1.0, 5), x in vec(-1.0_f32..3.0, 3 * 40),
        ) {
            let found = Linear::new(&weight, bias.clone()).apply(&x).unwrap();
            let exact = x.chunks(40).flat_map(|x| weight.chunks(40).zip(&bias).map(|(row, bias)| dot(row, x) + bias));
            prop_assert!(exact.zip(&found).all(|(exact, found)| (exact - found).abs() < 0.2) && found.len() == 15);
        }

        #[test]
        fn each_head_attends_with_its_own_columns(all in vec(-2.0_f32..2.0, 8 + 2 * 3 * 8)) {
            let (query, keys, values) = (&all[..8], &all[8..32], &all[32..]);
            for (column, found) in attention([query, keys, values], 8, 2).unwrap().into_iter().enumerate() {
                let head = column / 4 * 4..column / 4 * 4 + 4;
                let shares: Vec<f32> = keys.chunks(8).map(|key| (dot(&key[head.clone()], &query[head.clone()]) / 2.0).exp()).collect();
                let mixed: f32 = values.chunks(8).zip(&shares).map(|(value, share)| value[column] * share).sum();
                prop_assert!((mixed / shares.iter().sum::<f32>() - found).abs() < 1e-3);
            }
        }
    }
}
