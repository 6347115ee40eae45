//! Reads lines of bounded length from standard input.

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader};

/// How much of each end of an oversized line is kept, to find its id.
const END: usize = 256;

pub type Input = Box<dyn AsyncRead + Send + Unpin>;
pub type Output = Box<dyn AsyncWrite + Send + Unpin>;

pub enum Line {
    Whole(Vec<u8>),
    TooLong { head: Vec<u8>, tail: Vec<u8> },
}

pub struct Lines {
    input: BufReader<Input>,
    line: Vec<u8>,
    /// Set once the line is too long. From then on `line` holds only its end.
    head: Option<Vec<u8>>,
}

impl Lines {
    pub fn new(input: Input) -> Self {
        Self {
            input: BufReader::with_capacity(64 << 10, input),
            line: vec![],
            head: None,
        }
    }

    /// None at the end of input. It loses nothing when dropped half way.
    pub async fn next(&mut self, limit: usize) -> Option<Line> {
        loop {
            let buffer = self.input.fill_buf().await.unwrap_or_default();
            let (newline, ended) = (memchr::memchr(b'\n', buffer), buffer.is_empty());
            let part = &buffer[..newline.unwrap_or(buffer.len())];
            self.line.extend_from_slice(part);
            let used = part.len() + usize::from(newline.is_some());
            self.input.consume(used);
            if self.head.is_some() || self.line.len() > limit {
                self.head
                    .get_or_insert_with(|| self.line[..END.min(self.line.len())].into());
                self.line = self.line[self.line.len().saturating_sub(END)..].into();
            }
            if newline.is_some() || ended {
                let line = std::mem::take(&mut self.line);
                return match self.head.take() {
                    Some(head) => Some(Line::TooLong { head, tail: line }),
                    None => (!ended || !line.is_empty()).then_some(Line::Whole(line)),
                };
            }
        }
    }
}
