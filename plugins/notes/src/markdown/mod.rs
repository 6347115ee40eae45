//! What a note's Markdown holds: properties, headings, tags, links, tasks and its title.

pub mod anchors;
mod asides;
mod blocks;
pub mod dialect;
mod fields;
pub mod front_matter;
mod inline;
pub mod mentions;
pub mod nested;
pub mod sections;
mod tasks;
mod title;
pub mod value_links;

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};

use crate::text::{composed_line, line_end, line_start};
pub use blocks::{Block, BlockKind, block_id, is_item};
pub use fields::Field;
use front_matter::{FrontMatter, Property};
pub use inline::{Link, LinkKind, is_tag};
pub use tasks::Task;
pub use title::{Title, TitleSource};

/// The parser's tree takes many times the size of its text, so a huge note is read in pieces.
const PIECE: usize = 256 * 1024;

const TAG_KEYS: [&str; 2] = ["tags", "tag"];
const ALIAS_KEYS: [&str; 2] = ["aliases", "alias"];

fn is_one_of(key: &str, keys: &[&str]) -> bool {
    keys.iter().any(|known| key.eq_ignore_ascii_case(known))
}

#[derive(Debug)]
pub struct Heading {
    pub level: usize,
    /// Without its marks.
    pub text: String,
    /// Its whole lines.
    pub lines: Range<usize>,
}

#[derive(Debug)]
pub struct Fence {
    pub language: String,
    /// With its marks.
    pub whole: Range<usize>,
    pub text: String,
}

/// The parts of one note. Ranges are offsets in the text that was parsed.
#[derive(Debug, Default)]
pub struct Structure {
    /// Where the text after the front matter starts.
    pub body: usize,
    pub properties: Vec<Property>,
    /// The properties in the text.
    pub fields: Vec<Field>,
    /// Where the text starts after the front matter and the leading fields.
    pub prose: usize,
    /// Those that start sections: not in a quote, a list, a footnote, math or a comment.
    pub headings: Vec<Heading>,
    /// Headings in quotes, lists and footnotes, which can still be the title.
    nested: Vec<Heading>,
    /// Without `#`, as they are spelled, from properties and text.
    pub tags: Vec<String>,
    /// Where those in the text are, in order.
    pub tag_places: Vec<Range<usize>>,
    pub links: Vec<Link>,
    /// Wikilinks to this note's own headings and blocks.
    pub inner_links: Vec<Link>,
    /// Markdown links to the same. Other programs have more kinds of anchor, so these are not checked.
    pub local_links: Vec<Link>,
    pub tasks: Vec<Task>,
    /// The blocks that are inside no other, in order.
    pub blocks: Vec<Block>,
    /// `$$` math and `%%` comments, with their marks, in order.
    pub asides: Vec<Range<usize>>,
    /// Code, in order.
    pub code: Vec<Range<usize>>,
    /// Each block of fenced code, with its language and its text.
    pub fences: Vec<Fence>,
    /// Where a fence or an HTML comment starts that is never closed, and so takes in the rest of the note.
    pub unclosed: Option<usize>,
    /// Where git's conflict marks start.
    pub conflict: Option<usize>,
    /// The first line of text outside front matter, code, comments and HTML tags.
    first_line: Option<Range<usize>>,
    /// Where the comments before the first line end.
    after_comments: usize,
}

impl Structure {
    pub fn parse(text: &str) -> Self {
        let mut note = Self::default();
        let (mut code, mut yaml) = (Vec::new(), 0..0);
        if let Some(front) = FrontMatter::find(text) {
            note.body = front.end;
            note.properties = front_matter::readable_properties(&text[front.yaml.clone()]);
            yaml = front.yaml;
            code = note.read_front_links(text, yaml.clone());
        } else if let Some(toml) = FrontMatter::find_toml(text) {
            note.body = toml.end;
        }
        let (body_code, mut markup) = note.read_pieces(text);
        code.extend(body_code);
        let asides = asides::find(text, note.body, &code);
        note.headings
            .retain(|heading| !asides::hide(&asides, text, heading));
        let is_commented = |at: usize| {
            let next = asides.get(asides.partition_point(|aside| aside.end <= at));
            next.is_some_and(|aside| aside.start < at && text[aside.start..].starts_with("%%"))
        };
        note.tasks.retain(|task| !is_commented(task.text.start));
        note.asides = asides;
        note.blocks.sort_by_key(|block| block.range.start);
        (note.fields, note.prose) = fields::find(text, note.body, &code);
        let (inner, outer): (Vec<_>, Vec<_>) = inline::wikilinks(text, &code)
            .into_iter()
            .partition(|link| link.path.is_empty());
        note.inner_links = inner;
        note.local_links = note
            .links
            .extract_if(.., |link| link.path.is_empty())
            .collect();
        note.links.extend(outer);
        note.links.extend(
            markup
                .iter()
                .flat_map(|html| inline::in_html(text, html.clone())),
        );
        note.links.sort_by_key(|link| link.target.start);
        note.links
            .dedup_by(|next, link| next.target.start < link.target.end);
        let in_values = value_links::find(text, &yaml, &note.properties);
        if !in_values.is_empty() {
            // What is written with escapes is not the link's real path.
            note.links.retain(|link| {
                link.whole.start >= yaml.end || !text[link.whole.clone()].contains('\\')
            });
            note.links
                .extend(in_values.into_iter().filter(|link| !link.path.is_empty()));
        }

        markup.extend(code.iter().cloned());
        markup.extend(
            note.asides
                .iter()
                .filter(|aside| text[aside.start..].starts_with("$$"))
                .cloned(),
        );
        note.code = code;
        markup.extend(
            note.links
                .iter()
                .chain(&note.inner_links)
                .map(|link| link.whole.clone()),
        );
        markup.push(0..note.body);
        let mut places: Vec<_> = inline::tags(text, markup).collect();
        places.extend(
            note.leading_fields(&TAG_KEYS)
                .flat_map(|field| field.items(text)),
        );
        if dialect::is_logseq() {
            let is_tag = |link: &&Link| {
                link.kind == LinkKind::Wiki && text[..link.whole.start].ends_with('#')
            };
            places.extend(
                note.links
                    .iter()
                    .filter(is_tag)
                    .map(|link| link.target.clone()),
            );
            let pages = places
                .iter()
                .filter(|place| !text[..place.start].ends_with("[["));
            note.links.extend(pages.map(|place| Link {
                kind: LinkKind::Tag,
                whole: place.clone(),
                target: place.clone(),
                may_be_prose: true,
                ..Link::wiki(&text[place.clone()], "")
            }));
        }
        note.links.sort_by_key(|link| link.target.start);
        places.sort_by_key(|place| place.start);
        places.dedup_by(|next, place| next.start < place.end);
        let listed = note.tag_properties().flat_map(Property::tags);
        note.tags = listed
            .chain(places.iter().map(|place| &text[place.clone()]))
            .map(composed_line)
            .collect();
        note.tag_places = places;
        note
    }

    /// Every link that names a heading or a block, or another file.
    pub fn all_links(&self) -> impl Iterator<Item = &Link> {
        self.links
            .iter()
            .chain(&self.inner_links)
            .chain(&self.local_links)
    }

    pub fn tag_properties(&self) -> impl Iterator<Item = &Property> {
        self.properties
            .iter()
            .filter(|property| is_one_of(&property.key, &TAG_KEYS))
    }

    fn leading_fields<'a>(&'a self, keys: &'a [&str]) -> impl Iterator<Item = &'a Field> {
        self.fields
            .iter()
            .filter(|field| field.is_leading && is_one_of(&field.key, keys))
    }

    pub fn aliases(&self, text: &str) -> Vec<String> {
        let in_text = self
            .leading_fields(&ALIAS_KEYS)
            .flat_map(|field| field.items(text));
        let mut aliases: Vec<_> = in_text.map(|place| composed_line(&text[place])).collect();
        for property in &self.properties {
            if is_one_of(&property.key, &ALIAS_KEYS) {
                let is_list = property.shape != front_matter::Shape::Scalar;
                let parts = property
                    .values
                    .iter()
                    .flat_map(|value| value.split(move |c| c == ',' && !is_list));
                aliases.extend(parts.map(composed_line).filter(|alias| !alias.is_empty()));
            }
        }
        aliases
    }

    /// Collects the Markdown links in the front matter, and gives the ranges of its code.
    fn read_front_links(&mut self, text: &str, yaml: Range<usize>) -> Vec<Range<usize>> {
        let read = |range: Range<usize>| {
            let mut part = Self {
                body: range.start,
                ..Self::default()
            };
            let (code, _) = part.read_pieces(&text[..range.end]);
            (part.links, code)
        };
        // With no properties, this is prose between two rules.
        if self.properties.is_empty() {
            let (links, code) = read(yaml);
            self.links = links;
            return code;
        }
        // Line by line, since YAML's margins would read as code.
        let mut end = yaml.start;
        for line in text[yaml].split_inclusive('\n') {
            end += line.len();
            if line.contains("](") || line.starts_with('[') {
                self.links
                    .extend(read(end - line.trim_start().len()..end).0);
            }
        }
        for link in &mut self.links {
            link.path = link.path.replace("''", "'");
        }
        Vec::new()
    }

    /// Collects what the Markdown parser knows, and gives the ranges of code and of HTML.
    fn read_pieces(&mut self, text: &str) -> (Vec<Range<usize>>, Vec<Range<usize>>) {
        let (mut code, mut html) = (Vec::new(), Vec::new());
        let (mut start, mut size) = (self.body, PIECE);
        let masked;
        (masked, self.conflict) = dialect::masked(text);
        while start < text.len() {
            let least = text.ceil_char_boundary(start + size);
            let slack = &text[least..text.ceil_char_boundary(least + PIECE)];
            let gap = ["\n\n", "\n\r\n", "\n"]
                .iter()
                .find_map(|gap| slack.find(gap));
            let end = least + gap.map_or(slack.len(), |at| at + 1);
            self.unclosed = None;
            self.read_blocks((&text[..end], &masked[..end]), start, &mut code, &mut html);
            // Code that may go on past the piece is read again from its start.
            let open = code.pop_if(|block| {
                end < text.len() && block.start >= start && text[block.end..end].trim().is_empty()
            });
            (start, size) = match open.map(|block| block.start) {
                Some(again) if again > start => (again, PIECE),
                Some(_) => (start, 2 * size),
                None => (end, PIECE),
            };
        }
        (code, html)
    }

    /// Reads `text` from `body` on.
    fn read_blocks(
        &mut self,
        (text, masked): (&str, &str),
        body: usize,
        code: &mut Vec<Range<usize>>,
        html: &mut Vec<Range<usize>>,
    ) {
        let options =
            Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_STRIKETHROUGH;
        let mut events = Parser::new_ext(&masked[body..], options).into_offset_iter();

        let mut heading: Option<String> = None;
        let mut open_links: Vec<bool> = Vec::new();
        let (mut label_end, mut images, mut depth) = (0, 0, 0_usize);
        let first_block = self.blocks.len();
        for (event, range) in events.by_ref() {
            let range = body + range.start..body + range.end;
            if depth == 0 {
                self.blocks.extend(Block::starting(&event, text, &range));
            }
            if let (Event::Start(Tag::List(_)), Some(task)) = (&event, self.tasks.last_mut()) {
                task.text.end = task.text.end.min(range.start).max(task.text.start);
            }
            match &event {
                Event::Start(Tag::BlockQuote(_) | Tag::List(_) | Tag::FootnoteDefinition(_)) => {
                    depth += 1
                }
                Event::End(
                    TagEnd::BlockQuote(_) | TagEnd::List(_) | TagEnd::FootnoteDefinition,
                ) => depth -= 1,
                Event::Start(Tag::CodeBlock(kind)) => {
                    code.push(range.clone());
                    if let CodeBlockKind::Fenced(language) = kind {
                        self.fences.pop_if(|last| last.whole.start == range.start);
                        self.fences.push(Fence {
                            language: language.trim().to_lowercase(),
                            whole: range.clone(),
                            text: String::new(),
                        });
                        self.unclosed = (depth == 0 && !blocks::is_closed(&text[range.clone()]))
                            .then_some(range.start);
                    }
                }
                Event::Start(Tag::HtmlBlock) => {
                    html.push(range.clone());
                    self.unclosed = (depth == 0 && !blocks::is_closed(&text[range.clone()]))
                        .then_some(range.start);
                }
                Event::InlineHtml(_) => html.push(range.clone()),
                Event::Start(Tag::Heading { .. }) => heading = Some(String::new()),
                Event::End(TagEnd::Heading(level)) => {
                    let list = if depth == 0 {
                        &mut self.headings
                    } else {
                        &mut self.nested
                    };
                    list.push(Heading {
                        level: *level as usize,
                        text: title::without_marks(&heading.take().unwrap_or_default()),
                        lines: line_start(text, range.start)..line_end(text, range.end.max(1) - 1),
                    })
                }
                Event::Start(Tag::Item) => self.tasks.extend(Task::of_item(text, range.clone())),
                Event::Start(Tag::Link { link_type, .. } | Tag::Image { link_type, .. }) => {
                    open_links.push(*link_type == LinkType::Inline);
                    images += usize::from(matches!(event, Event::Start(Tag::Image { .. })));
                    label_end = range.start;
                    continue;
                }
                Event::End(end @ (TagEnd::Link | TagEnd::Image)) => {
                    images -= usize::from(*end == TagEnd::Image);
                    if open_links.pop() == Some(true) {
                        self.links.extend(inline::destination(
                            text,
                            range.clone(),
                            label_end,
                            "](",
                        ));
                    }
                }
                Event::Text(words) | Event::Code(words) => {
                    let in_block = code
                        .last()
                        .is_some_and(|block| block.contains(&range.start));
                    if let Some(fence) = self
                        .fences
                        .last_mut()
                        .filter(|last| last.whole.contains(&range.start))
                    {
                        fence.text.push_str(words);
                    }
                    if self.first_line.is_none() && !in_block && images == 0 {
                        self.first_line =
                            title::line_of_text(text, &range, html, &mut self.after_comments);
                    }
                    if matches!(event, Event::Code(_)) {
                        code.push(range.clone());
                    }
                    if let Some(heading) = heading.as_mut().filter(|_| images == 0) {
                        heading.push_str(words);
                    }
                }
                Event::SoftBreak | Event::HardBreak => {
                    heading.iter_mut().for_each(|text| text.push(' '))
                }
                _ => {}
            }
            label_end = range.end;
        }
        let parsed_blocks = first_block..self.blocks.len();
        for (label, definition) in events.reference_definitions().iter() {
            let range = body + definition.span.start..body + definition.span.end;
            let parsed = &self.blocks[parsed_blocks.clone()];
            let around = parsed.get(parsed.partition_point(|block| block.range.end <= range.start));
            if around.is_none_or(|block| block.range.start > range.start) {
                self.blocks.push(Block::new(
                    BlockKind::Definition(label.to_owned()),
                    text,
                    &range,
                ));
            }
            self.links
                .extend(inline::destination(text, range.clone(), range.start, "]:"));
        }
    }
}
