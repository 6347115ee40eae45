//! Reads tensors from a safetensors file.
//!
//! They are read rather than mapped: the table of words then never counts as the server's memory,
//! and a file that is replaced or cut short cannot end the process.

use crate::platform::read_exact_at;
use anyhow::{Context, Result, bail, ensure};
use half::{bf16, f16};
use safetensors::{Dtype, tensor::Metadata};
use std::{fs::File, ops::Range, path::Path, sync::Arc};

const LARGEST_HEADER: u64 = 4 << 20;

pub struct Weights {
    file: Arc<File>,
    header: Metadata,
    data_start: u64,
}

/// A tensor of one or two dimensions, left in its file.
pub struct Table {
    file: Arc<File>,
    start: u64,
    dtype: Dtype,
    pub rows: usize,
    columns: usize,
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self> {
        let (file, mut length) = (File::open(path)?, [0; 8]);
        read_exact_at(&file, &mut length, 0).context("it is empty")?;
        ensure!(
            &length != b"version ",
            "it is only a Git LFS pointer. Run `git lfs pull` in its folder"
        );
        let length = u64::from_le_bytes(length);
        ensure!(length <= LARGEST_HEADER, "it is not a safetensors file");
        let mut header = vec![0; length as usize];
        read_exact_at(&file, &mut header, 8).context("it is cut short")?;
        let header: Metadata = serde_json::from_slice(&header)?;
        let data_start = 8 + length;
        ensure!(
            file.metadata()?.len() - data_start >= header.data_len() as u64,
            "it is cut short"
        );
        Ok(Self {
            file: Arc::new(file),
            header,
            data_start,
        })
    }

    pub fn table(&self, name: &str, columns: usize) -> Result<Table> {
        // A model that was saved with a task's head has its own name in front.
        let mut names = ["", "bert.", "roberta."]
            .iter()
            .map(|start| format!("{start}{name}"));
        let info = names.find_map(|name| self.header.info(&name));
        let info = info.with_context(|| format!("it lacks `{name}`"))?;
        let rows = match info.shape[..] {
            [length] if length == columns => 1,
            [rows, length] if length == columns => rows,
            _ => bail!("`{name}` does not have the size that config.json gives"),
        };
        Ok(Table {
            file: self.file.clone(),
            start: self.data_start + info.data_offsets.0 as u64,
            dtype: info.dtype,
            rows,
            columns,
        })
    }

    pub fn read(&self, name: &str, rows: usize, columns: usize) -> Result<Vec<f32>> {
        let values = self.table(name, columns)?.read(0..rows);
        values.with_context(|| format!("`{name}` cannot be used"))
    }
}

impl Table {
    pub fn read(&self, rows: Range<usize>) -> Result<Vec<f32>> {
        ensure!(rows.end <= self.rows, "it has only {} rows", self.rows);
        let row_bytes = self.columns * self.dtype.bitsize() / 8;
        let mut bytes = vec![0; rows.len() * row_bytes];
        read_exact_at(
            &self.file,
            &mut bytes,
            self.start + (rows.start * row_bytes) as u64,
        )?;
        let (pairs, fours) = (bytes.as_chunks().0.iter(), bytes.as_chunks().0.iter());
        Ok(match self.dtype {
            Dtype::F32 => fours.map(|&one| f32::from_le_bytes(one)).collect(),
            Dtype::F16 => pairs.map(|&one| f16::from_le_bytes(one).to_f32()).collect(),
            Dtype::BF16 => pairs
                .map(|&one| bf16::from_le_bytes(one).to_f32())
                .collect(),
            other => bail!("its numbers are {other}. Only F32, F16 and BF16 are read"),
        })
    }
}
