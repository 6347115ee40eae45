//! XML as a stream of elements and text, by local names and with entities resolved.

use std::borrow::Cow;

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::unreadable::{Result, Unreadable};

/// Elements nest no deeper than this in a sound file. The readers recurse.
pub const MAX_DEPTH: usize = 200;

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

impl<'x> From<BytesStart<'x>> for Element<'x> {
    fn from(start: BytesStart<'x>) -> Self {
        Self { start, depth: 0 }
    }
}

impl Element<'_> {
    pub fn into_owned(self) -> Element<'static> {
        let (start, depth) = (self.start.into_owned(), self.depth);
        Element { start, depth }
    }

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

    pub fn is(&self, attribute: &str, value: &str) -> bool {
        self.attributes(attribute).any(|own| own == value)
    }

    /// A boolean attribute.
    pub fn flag(&self, name: &str) -> Option<bool> {
        let value = self.attribute(name)?;
        Some(!matches!(value.as_str(), "0" | "false" | "off"))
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

/// An element with all that is in it. A reader builds one for each paragraph or row, so that it can
/// look ahead without holding the whole document.
pub struct Tree<'x> {
    element: Element<'x>,
    pub branches: Vec<Branch<'x>>,
}

pub enum Branch<'x> {
    Element(Tree<'x>),
    Text(Cow<'x, str>),
}

impl<'x> Xml<'x> {
    pub fn tree(&mut self, element: Element<'x>) -> Result<Tree<'x>> {
        if element.depth > MAX_DEPTH {
            return Err(Unreadable::too_deep());
        }
        let mut branches = Vec::new();
        while let Some(node) = self.next_in(&element)? {
            branches.push(match node {
                Node::Element(inner) => Branch::Element(self.tree(inner)?),
                Node::Text(text) => Branch::Text(text),
            });
        }
        Ok(Tree { element, branches })
    }
}

impl<'x> std::ops::Deref for Tree<'x> {
    type Target = Element<'x>;

    fn deref(&self) -> &Element<'x> {
        &self.element
    }
}

impl<'x> Tree<'x> {
    pub fn parse(text: &'x str) -> Result<Self> {
        let (mut xml, root) = Xml::open(text)?;
        xml.tree(root)
    }

    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.branches.iter().filter_map(|branch| match branch {
            Branch::Element(tree) => Some(tree),
            Branch::Text(_) => None,
        })
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.children().filter(move |child| child.name() == name)
    }

    /// The first element on a path of names, such as `pPr/numPr`.
    pub fn at(&self, path: &str) -> Option<&Self> {
        let mut names = path.split('/');
        names.try_fold(self, |parent, name| {
            parent.children().find(|child| child.name() == name)
        })
    }

    /// The `val` attribute of the element at a path, where Office keeps most properties.
    pub fn value(&self, path: &str) -> Option<String> {
        self.at(path)?.attribute("val")
    }

    /// The elements with this name at any depth, but not those inside another of them.
    pub fn descendants(&self, name: &str) -> Vec<&Self> {
        let mut found = Vec::new();
        for child in self.children() {
            match child.name() == name {
                true => found.push(child),
                false => found.extend(child.descendants(name)),
            }
        }
        found
    }

    pub fn find(&self, name: &str) -> Option<&Self> {
        let mut children = self.children();
        children.find_map(|child| {
            if child.name() == name {
                Some(child)
            } else {
                child.find(name)
            }
        })
    }

    pub fn text(&self) -> String {
        let own = |branch: &Branch<'_>| match branch {
            Branch::Element(tree) => tree.text(),
            Branch::Text(text) => text.to_string(),
        };
        self.branches.iter().map(own).collect()
    }
}
