//! Hands analysed terms to tantivy.
//!
//! The analysis runs before a row is added, so that its failure costs one document and not the
//! writer's thread. tantivy takes a field as text, so the tokens travel packed in a string: for
//! each, its distance from the token before, its length, and itself.

use super::schema::Origin;
use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

pub const NAME: &str = "packed";

/// A number is packed six bits a byte, with this bit on all but the last, and so stays ASCII.
const MORE: u8 = 0x40;

#[derive(Default)]
pub struct Packer {
    pub packed: String,
    position: u32,
}

impl Packer {
    #[inline]
    pub fn push(&mut self, term: &str, origin: Origin, position: u32) {
        let distance = position.wrapping_sub(self.position) as i32;
        self.position = position;
        self.push_number(((distance << 1) ^ (distance >> 31)) as u32);
        self.push_number((term.len() + origin.suffix().len()) as u32);
        self.packed.push_str(term);
        self.packed.push_str(origin.suffix());
    }

    #[inline]
    fn push_number(&mut self, mut number: u32) {
        while number >= MORE.into() {
            self.packed.push(char::from((number as u8 % MORE) | MORE));
            number /= u32::from(MORE);
        }
        self.packed.push(char::from(number as u8));
    }
}

#[derive(Clone, Default)]
pub struct Unpacker(Token);

pub struct Unpacking<'a> {
    rest: &'a str,
    token: &'a mut Token,
}

impl Tokenizer for Unpacker {
    type TokenStream<'a> = Unpacking<'a>;

    fn token_stream<'a>(&'a mut self, packed: &'a str) -> Unpacking<'a> {
        self.0.position = 0;
        Unpacking {
            rest: packed,
            token: &mut self.0,
        }
    }
}

impl Unpacking<'_> {
    #[inline]
    fn number(&mut self) -> Option<u32> {
        let mut number = 0;
        for (index, byte) in self.rest.bytes().enumerate() {
            number |= u32::from(byte % MORE) << (6 * index);
            if byte < MORE {
                self.rest = &self.rest[index + 1..];
                return Some(number);
            }
        }
        None
    }
}

impl TokenStream for Unpacking<'_> {
    #[inline]
    fn advance(&mut self) -> bool {
        let (Some(zigzag), Some(length)) = (self.number(), self.number()) else {
            return false;
        };
        let distance = (zigzag >> 1) as i32 ^ -((zigzag & 1) as i32);
        let term;
        (term, self.rest) = self.rest.split_at(length as usize);
        self.token.position = self.token.position.wrapping_add_signed(distance as isize);
        term.clone_into(&mut self.token.text);
        true
    }

    fn token(&self) -> &Token {
        self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        self.token
    }
}
