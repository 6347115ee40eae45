//! XML as a stream of elements and text, by local names and with entities resolved.

use std::borrow::Cow;

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::unreadable::{Result, Unreadable};

pub struct Xml<'x> {
    reader: Reader<&'x [u8]>,
    depth: usize,
}

pub struct Element<'x> {
    start: BytesStart<'x>,
    depth: usize,
}

pub enum Node<'x> {
    Element(Element<'x>),
    Text(Cow<'x, str>),
}

impl Element<'_> {
    pub fn name(&self) -> &str {
        self.start.local_name().into_inner()
    }

    pub fn prefix(&self) -> Option<&str> {
        self.start.name().prefix().map(|prefix| prefix.into_inner())
    }

    /// The values of the attributes with this name, under any prefix.
    pub fn attributes(&self, name: &str) -> impl Iterator<Item = String> {
        let all = self.start.attributes().flatten();
        all.filter(move |one| one.key.local_name().into_inner() == name)
            .filter_map(|one| Some(one.normalized_value(XmlVersion::Implicit1_0).ok()?.into()))
    }

    pub fn attribute(&self, name: &str) -> Option<String> {
        self.attributes(name).next()
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        self.attribute(name)?.parse().ok()
    }

    pub fn depth(&self) -> usize {
        self.depth
    }
}

impl<'x> Xml<'x> {
    /// The reader, and the outermost element.
    pub fn open(text: &'x str) -> Result<(Self, Element<'x>)> {
        let mut reader = Reader::from_str(text);
        let config = reader.config_mut();
        (config.expand_empty_elements, config.allow_dangling_amp) = (true, true);
        // One mistyped end tag must not cost an export the notes after it.
        config.check_end_names = false;
        let mut xml = Self { reader, depth: 0 };
        loop {
            if let Some(Node::Element(root)) = xml.advance()? {
                return Ok((xml, root));
            }
        }
    }

    /// None for what is neither a start nor text.
    fn advance(&mut self) -> Result<Option<Node<'x>>> {
        let event = self.reader.read_event().map_err(Unreadable::damaged)?;
        Ok(match event {
            Event::Start(start) => {
                self.depth += 1;
                Some(Node::Element(Element {
                    start,
                    depth: self.depth,
                }))
            }
            Event::End(_) => {
                self.depth = self.depth.saturating_sub(1);
                None
            }
            Event::Text(text) => Some(Node::Text(text.into_inner())),
            Event::CData(text) => Some(Node::Text(text.into_inner())),
            Event::GeneralRef(entity) => match entity.resolve_char_ref() {
                Ok(Some(character)) => Some(Node::Text(character.to_string().into())),
                _ => resolve_predefined_entity(&entity).map(|text| Node::Text(text.into())),
            },
            Event::Eof => return Err(Unreadable::damaged("its XML ends too early")),
            _ => None,
        })
    }

    /// The next node inside `parent`, at any depth. None once that has ended.
    pub fn next_in(&mut self, parent: &Element<'_>) -> Result<Option<Node<'x>>> {
        while self.depth >= parent.depth {
            if let Some(node) = self.advance()? {
                return Ok(Some(node));
            }
        }
        Ok(None)
    }

    /// The same, but only elements.
    pub fn element_in(&mut self, parent: &Element<'_>) -> Result<Option<Element<'x>>> {
        while let Some(node) = self.next_in(parent)? {
            if let Node::Element(element) = node {
                return Ok(Some(element));
            }
        }
        Ok(None)
    }

    /// All the text that is left in an element.
    pub fn text(&mut self, element: &Element<'_>) -> Result<String> {
        let mut text = String::new();
        while let Some(node) = self.next_in(element)? {
            if let Node::Text(part) = node {
                text += &part;
            }
        }
        Ok(text)
    }

    pub fn skip(&mut self, element: &Element<'_>) -> Result<()> {
        while self.next_in(element)?.is_some() {}
        Ok(())
    }
}
