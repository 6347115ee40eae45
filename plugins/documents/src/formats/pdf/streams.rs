//! Unpacks the operators of pages and forms.

use std::borrow::Cow;
use std::io::{self, Read};

use flate2::read::ZlibDecoder;
use hayro_syntax::Filter;
use hayro_syntax::object::dict::keys::CONTENTS;
use hayro_syntax::object::{Object, Stream};
use hayro_syntax::page::Page;

use crate::archive::MAX_IN_MEMORY;

/// Deflate shrinks nothing further.
const BEST_RATIO: u64 = 1032;

#[derive(Default)]
pub struct Streams {
    pub damaged_pages: usize,
    /// One unpacks past the limit. No more are unpacked after it.
    pub is_too_large: bool,
}

impl Streams {
    /// Not `Page::page_stream`, which would keep every page's operators until the file is closed.
    pub fn of_page(&mut self, page: &Page<'_>) -> Vec<u8> {
        let (streams, mut is_whole) = match page.raw().get::<Object<'_>>(CONTENTS) {
            Some(Object::Stream(stream)) => (vec![stream], true),
            Some(Object::Array(array)) => {
                let items = array.iter::<Object<'_>>();
                (items.filter_map(Object::into_stream).collect(), true)
            }
            _ => (Vec::new(), page.raw().get_ref(CONTENTS).is_none()),
        };
        let mut operators = Vec::new();
        for stream in streams {
            match self.unpack(&stream) {
                Some(data) if operators.is_empty() => operators = data.into_owned(),
                Some(data) => {
                    operators.push(b'\n');
                    operators.extend_from_slice(&data);
                }
                None => is_whole &= stream.raw_data().is_empty(),
            }
            self.is_too_large |= operators.len() as u64 > MAX_IN_MEMORY;
        }
        self.damaged_pages += usize::from(!is_whole);
        operators
    }

    /// hayro has no limit of its own, so a stream that could pass ours is measured first.
    pub fn unpack<'a>(&mut self, stream: &Stream<'a>) -> Option<Cow<'a, [u8]>> {
        if !self.is_too_large && stream.filters().first() == Some(&Filter::FlateDecode) {
            let packed = stream.raw_data();
            if packed.len() as u64 * BEST_RATIO > MAX_IN_MEMORY {
                let mut unpacked = ZlibDecoder::new(&*packed).take(MAX_IN_MEMORY);
                self.is_too_large = io::copy(&mut unpacked, &mut io::sink())
                    .is_ok_and(|size| size == MAX_IN_MEMORY);
            }
        }
        match self.is_too_large {
            true => None,
            false => stream.decoded_data().ok(),
        }
    }
}
