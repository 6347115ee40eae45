//! Runs the operators of a page that place text, or draw lines and pictures.

use std::rc::Rc;

use hayro_font::kurbo::{Affine, Point, Rect, Vec2};
use hayro_syntax::content::{Instruction, UntypedIter};
use hayro_syntax::object::dict::keys::{
    ACTUAL_TEXT, AP, AS, BBOX, FONT, MATRIX, MCID, N, RECT, RESOURCES, SUBTYPE,
};
use hayro_syntax::object::{self, Array, Dict, Name, Object, ObjectIdentifier, Stream};
use hayro_syntax::page::{Page, Resources};

use super::drawing::{Colour, Drawing};
use super::fonts::{self, Font, Fonts};
use super::glyphs::{Glyph, Glyphs, VERTICAL_BASELINE};
use super::streams::Streams;
use super::tags::{PageTags, Tag};
use super::{annotations, strings};
use crate::inline::{Look, check_box};

const MAX_NESTED_FORMS: usize = 16;
/// Forms that draw each other can multiply without end.
const MAX_FORMS: usize = 100_000;
const MAX_GLYPHS: usize = 1_000_000;
/// A scan's text is this far from straight, in degrees.
const SKEW: f64 = 8.0;

#[derive(Default)]
pub struct Drawn {
    pub glyphs: Glyphs,
    pub drawing: Drawing,
    /// How many glyphs were left out, as their characters are unknown.
    pub unmapped: usize,
}

/// The part of the graphics state that moves or hides text.
#[derive(Clone)]
struct State<'a> {
    transform: Affine,
    font: Option<Rc<Font<'a>>>,
    size: f64,
    character_spacing: f64,
    word_spacing: f64,
    stretch: f64,
    leading: f64,
    rise: f64,
    fill: Colour,
    /// In a spot colour or a palette, the value 1 is not white.
    has_plain_colours: bool,
    render_mode: f64,
}

/// An open sequence of marked content.
#[derive(Default)]
struct Mark {
    /// The text that stands for it, and its first glyph.
    actual: Option<(String, usize)>,
    tag: Option<Tag>,
}

struct Interpreter<'a, 'f> {
    fonts: &'f mut Fonts<'a>,
    streams: &'f mut Streams,
    drawn: Drawn,
    paper: Rect,
    state: State<'a>,
    text_matrix: Affine,
    line_matrix: Affine,
    marks: Vec<Mark>,
    tags: &'f PageTags,
    open_forms: Vec<ObjectIdentifier>,
    forms_drawn: usize,
}

pub fn interpret<'a>(
    page: &Page<'a>,
    tags: &PageTags,
    fonts: &mut Fonts<'a>,
    streams: &mut Streams,
) -> Drawn {
    let transform = Affine::new(page.initial_transform(true).as_coeffs());
    let paper = page.media_box();
    let state = State {
        transform,
        font: None,
        size: 1.0,
        character_spacing: 0.0,
        word_spacing: 0.0,
        stretch: 1.0,
        leading: 0.0,
        rise: 0.0,
        fill: Colour::default(),
        has_plain_colours: true,
        render_mode: 0.0,
    };
    let mut interpreter = Interpreter {
        fonts,
        streams,
        drawn: Drawn::default(),
        paper: transform.transform_rect_bbox(Rect::new(paper.x0, paper.y0, paper.x1, paper.y1)),
        state: state.clone(),
        text_matrix: Affine::IDENTITY,
        line_matrix: Affine::IDENTITY,
        marks: Vec::new(),
        tags,
        open_forms: Vec::new(),
        forms_drawn: 0,
    };
    let operators = interpreter.streams.of_page(page);
    interpreter.run(&operators, page.resources());
    for annotation in annotations::visible(page) {
        interpreter.state = state.clone();
        interpreter.annotation(&annotation, page.resources());
    }
    interpreter.drawn
}

/// What an annotation draws, such as a form field with its value.
fn appearance<'a>(annotation: &Dict<'a>) -> Option<Stream<'a>> {
    match annotation.get::<Dict<'a>>(AP)?.get::<Object<'a>>(N)? {
        Object::Dict(states) => states.get(annotation.get::<Name<'_>>(AS)?),
        other => other.into_stream(),
    }
}

fn numbers<const COUNT: usize>(instruction: &Instruction<'_, '_>) -> Option<[f64; COUNT]> {
    let mut operands = instruction.operands().filter_map(|operand| match operand {
        Object::Number(number) => Some(number.as_f64()),
        _ => None,
    });
    let mut numbers = [0.0; COUNT];
    for number in &mut numbers {
        *number = operands.next()?;
    }
    Some(numbers)
}

fn name<'i, 'a>(instruction: &Instruction<'i, 'a>) -> Option<&'i Name<'a>> {
    instruction.operands().find_map(|operand| match operand {
        Object::Name(name) => Some(name),
        _ => None,
    })
}

fn matrix_of(form: &Stream<'_>) -> Affine {
    form.dict()
        .get(MATRIX)
        .map_or(Affine::IDENTITY, Affine::new)
}

impl<'a> Interpreter<'a, '_> {
    fn run(&mut self, operators: &[u8], resources: &Resources<'a>) {
        let (mut instructions, mut saved) = (UntypedIter::new(operators), Vec::new());
        while let Some(instruction) = instructions.next() {
            match &**instruction.operator {
                b"q" => saved.push(self.state.clone()),
                b"Q" => {
                    if let Some(state) = saved.pop() {
                        self.state = state;
                    }
                }
                // One with the wrong operands is passed over, as viewers do.
                _ => self.execute(&instruction, resources).unwrap_or(()),
            }
        }
    }

    fn execute(
        &mut self,
        instruction: &Instruction<'_, '_>,
        resources: &Resources<'a>,
    ) -> Option<()> {
        let (state, drawing) = (&mut self.state, &mut self.drawn.drawing);
        let point = |x: f64, y: f64| state.transform * Point::new(x, y);
        let unit_square = || {
            state
                .transform
                .transform_rect_bbox(Rect::new(0.0, 0.0, 1.0, 1.0))
        };
        match &**instruction.operator {
            b"cm" => state.transform *= Affine::new(numbers(instruction)?),
            b"m" => drawing.move_to(numbers(instruction).map(|[x, y]| point(x, y))?),
            b"l" => drawing.line_to(numbers(instruction).map(|[x, y]| point(x, y))?),
            b"c" => drawing.line_to(numbers(instruction).map(|[_, _, _, _, x, y]| point(x, y))?),
            b"v" | b"y" => drawing.line_to(numbers(instruction).map(|[_, _, x, y]| point(x, y))?),
            b"h" => drawing.close(),
            b"re" => {
                let [x, y, width, height] = numbers(instruction)?;
                drawing.move_to(point(x, y));
                for (x, y) in [
                    (x + width, y),
                    (x + width, y + height),
                    (x, y + height),
                    (x, y),
                ] {
                    drawing.line_to(point(x, y));
                }
            }
            operator @ (b"S" | b"s" | b"B" | b"B*" | b"b" | b"b*" | b"f" | b"F" | b"f*") => {
                if matches!(operator[0], b's' | b'b') {
                    drawing.close();
                }
                let kind = operator[0].to_ascii_lowercase();
                drawing.paint(kind != b'f', (kind != b's').then_some(state.fill));
            }
            b"n" => drawing.discard(),
            b"sh" => drawing.ink(self.paper),
            b"cs" => {
                let space = name(instruction)?;
                let kind = resources.get_color_space(space).and_then(|own| match own {
                    Object::Array(parts) => parts.flex_iter().next::<Name<'_>>(),
                    other => other.into_name(),
                });
                let kind = kind.as_ref().unwrap_or(space).as_str();
                state.has_plain_colours = !matches!(
                    kind,
                    "Separation" | "DeviceN" | "Indexed" | "Pattern" | "Lab"
                );
                state.fill = Colour::default();
            }
            operator @ (b"g" | b"rg" | b"k" | b"sc" | b"scn") => {
                state.has_plain_colours |= operator[0] != b's';
                state.fill = colour(instruction, state.has_plain_colours);
            }
            b"Tr" => [state.render_mode] = numbers(instruction)?,
            b"Tc" => [state.character_spacing] = numbers(instruction)?,
            b"Tw" => [state.word_spacing] = numbers(instruction)?,
            b"TL" => [state.leading] = numbers(instruction)?,
            b"Ts" => [state.rise] = numbers(instruction)?,
            b"Tz" => state.stretch = numbers::<1>(instruction)?[0] / 100.0,
            b"Tf" => {
                let font = resources.get_font(name(instruction)?);
                state.font = self.fonts.get(font.unwrap_or_default());
                [state.size] = numbers(instruction)?;
            }
            b"gs" => {
                let parameters = resources.get_ext_g_state(name(instruction)?)?;
                let mut font = parameters.get::<Array<'a>>(FONT)?.flex_iter();
                state.font = self.fonts.get(font.next()?);
                state.size = font.next()?;
            }
            b"BT" => self.start_line(Affine::IDENTITY),
            b"Tm" => self.start_line(Affine::new(numbers(instruction)?)),
            operator @ (b"Td" | b"TD") => {
                let [x, y] = numbers(instruction)?;
                if operator == b"TD" {
                    state.leading = -y;
                }
                self.start_line(self.line_matrix * Affine::translate((x, y)));
            }
            b"T*" => self.next_line(),
            operator @ (b"'" | b"\"") => {
                if operator == b"\"" {
                    [state.word_spacing, state.character_spacing] = numbers(instruction)?;
                }
                self.next_line();
                self.show(instruction.operands().last()?);
            }
            b"Tj" | b"TJ" => self.show(instruction.operands().last()?),
            b"BMC" => self.marks.push(Mark::default()),
            b"BDC" => {
                let mark = self.mark(instruction, resources);
                self.marks.push(mark.unwrap_or_default());
            }
            b"EMC" => {
                let (text, start) = self.marks.pop()?.actual?;
                self.drawn.glyphs.replace_from(start, &text);
            }
            b"BI" => drawing.picture(unit_square()),
            b"Do" => {
                let object = resources.get_x_object(name(instruction)?)?;
                match object.dict().get::<Name<'_>>(SUBTYPE)?.as_str() {
                    "Form" => self.form(&object, resources),
                    _ => drawing.picture(unit_square()),
                }
            }
            _ => {}
        }
        Some(())
    }

    fn mark(&self, instruction: &Instruction<'_, '_>, resources: &Resources<'_>) -> Option<Mark> {
        let of = |properties: &Dict<'_>| {
            // A writer gives the text for glyphs that do not spell it, such as the clusters of Hindi.
            let text = properties.get::<object::String<'_>>(ACTUAL_TEXT);
            let id = properties
                .get::<u32>(MCID)
                .filter(|_| self.open_forms.is_empty());
            Mark {
                actual: text.map(|text| {
                    (
                        fonts::plain(&strings::decode(&text)),
                        self.drawn.glyphs.len(),
                    )
                }),
                tag: id.and_then(|id| self.tags.of(id)),
            }
        };
        match instruction.operands().nth(1)? {
            Object::Dict(properties) => Some(of(properties)),
            Object::Name(name) => Some(of(&resources.properties.get(name)?)),
            _ => None,
        }
    }

    fn start_line(&mut self, matrix: Affine) {
        (self.text_matrix, self.line_matrix) = (matrix, matrix);
    }

    fn next_line(&mut self) {
        self.start_line(self.line_matrix * Affine::translate((0.0, -self.state.leading)));
    }

    fn form(&mut self, form: &Stream<'a>, inherited: &Resources<'a>) {
        let id = form.obj_id();
        self.forms_drawn += 1;
        if self.open_forms.len() >= MAX_NESTED_FORMS
            || self.forms_drawn > MAX_FORMS
            || self.open_forms.contains(&id)
        {
            return;
        }
        let Some(operators) = self.streams.unpack(form) else {
            return;
        };
        let own = form.dict().get::<Dict<'a>>(RESOURCES).map(Resources::new);
        let outer = (self.state.clone(), self.text_matrix, self.line_matrix);
        self.state.transform *= matrix_of(form);
        self.open_forms.push(id);
        self.run(&operators, own.as_ref().unwrap_or(inherited));
        self.open_forms.pop();
        (self.state, self.text_matrix, self.line_matrix) = outer;
    }

    /// Its appearance is fitted into its rectangle.
    fn annotation(&mut self, annotation: &Dict<'a>, resources: &Resources<'a>) -> Option<()> {
        let rectangle = |[x0, y0, x1, y1]: [f64; 4]| Rect::new(x0, y0, x1, y1).abs();
        let (to, transform) = (rectangle(annotation.get(RECT)?), self.state.transform);
        if let Some(is_ticked) = annotations::tick(annotation) {
            let glyph = Glyph::filling(transform.transform_rect_bbox(to));
            self.drawn.glyphs.push(glyph, check_box(is_ticked));
            return None;
        }
        if let Some(areas) = annotations::struck_areas(annotation) {
            (areas.into_iter())
                .for_each(|area| self.drawn.drawing.line(transform.transform_rect_bbox(area)));
            return None;
        }
        let form = appearance(annotation)?;
        let from = matrix_of(&form).transform_rect_bbox(rectangle(form.dict().get(BBOX)?));
        self.state.transform *= Affine::translate(to.origin().to_vec2())
            * Affine::scale_non_uniform(to.width() / from.width(), to.height() / from.height())
            * Affine::translate(-from.origin().to_vec2());
        self.form(&form, resources);
        Some(())
    }

    /// A string, or an array of strings and the distances between them.
    fn show(&mut self, operand: &Object<'_>) {
        let Some(font) = self.state.font.clone() else {
            return;
        };
        let mut pen = Pen::new(&self.state, &font, self.text_matrix);
        pen.model.tag = self.marks.iter().rev().find_map(|mark| mark.tag);
        let State {
            render_mode,
            fill,
            size,
            ..
        } = self.state;
        let inside =
            pen.start + pen.step * (0.2 * size) - Vec2::new(0.0, 0.3 * f64::from(pen.model.size));
        pen.model.look.is_hidden = render_mode == 3.0
            || render_mode == 0.0
                && fill.is_white
                && self.drawn.drawing.is_blank_at(inside)
                && self.drawn.drawing.is_blank_at(pen.start);
        let mut show = |item: &Object<'_>| match item {
            Object::String(string) => self.show_string(string, &font, &mut pen),
            Object::Number(back) => pen.offset -= back.as_f64() / 1000.0 * self.state.size,
            _ => {}
        };
        match operand {
            Object::Array(items) => items.iter::<Object<'_>>().for_each(|item| show(&item)),
            single => show(single),
        }
        self.text_matrix *= Affine::translate(pen.axis * pen.offset);
    }

    fn show_string(&mut self, mut bytes: &[u8], font: &Font<'a>, pen: &mut Pen) {
        while !bytes.is_empty() && self.drawn.glyphs.len() < MAX_GLYPHS {
            let code = font.read_code(bytes);
            bytes = &bytes[usize::from(code.len).clamp(1, bytes.len())..];
            let character = font.character(code);
            let advance = character.advance * self.state.size;
            let (glyph, origin) = pen.place(advance);
            let margin = f64::from(glyph.size);
            if margin > 0.0 && self.paper.inflate(margin, margin).contains(origin) {
                match character.text {
                    Some(text) => self.drawn.glyphs.push(glyph, &text),
                    // It holds the place of the text that its mark will give.
                    None if self.marks.iter().any(|mark| mark.actual.is_some()) => {
                        self.drawn.glyphs.push(glyph, "")
                    }
                    None => self.drawn.unmapped += 1,
                }
            }
            pen.offset += advance + self.state.character_spacing;
            if (code.value, code.len) == (32, 1) {
                pen.offset += self.state.word_spacing;
            }
        }
    }
}

fn colour(instruction: &Instruction<'_, '_>, is_plain: bool) -> Colour {
    let (parts, is_white) = match (
        numbers(instruction),
        numbers(instruction),
        numbers(instruction),
    ) {
        (Some(inks), ..) => (inks, inks == [0.0; 4]),
        (_, Some([red, green, blue]), _) => {
            ([red, green, blue, 0.0], red.min(green).min(blue) > 0.99)
        }
        (.., Some([grey])) => ([grey, grey, grey, 0.0], grey > 0.99),
        _ => ([0.0; 4], false),
    };
    Colour {
        parts,
        is_white: is_white && is_plain,
    }
}

/// Where the glyphs of one operator go.
struct Pen {
    /// The unit of `offset`, in text space and on the page.
    axis: Vec2,
    step: Vec2,
    start: Point,
    offset: f64,
    /// The x axis of the glyphs' frame.
    along: Vec2,
    baseline_shift: f32,
    model: Glyph,
}

impl Pen {
    fn new(state: &State<'_>, font: &Font<'_>, text_matrix: Affine) -> Self {
        let matrix = state.transform * text_matrix;
        let [a, b, c, d, ..] = matrix.as_coeffs();
        let (axis, step, forwards) = match font.is_vertical {
            true => (Vec2::new(0.0, 1.0), Vec2::new(c, d), -1.0),
            false => (
                Vec2::new(state.stretch, 0.0),
                Vec2::new(a, b) * state.stretch,
                1.0,
            ),
        };
        let degrees = (step * forwards * state.size).atan2().to_degrees();
        let square = (degrees / 90.0).round() * 90.0;
        let degrees = if (degrees - square).abs() < SKEW {
            square
        } else {
            degrees.round()
        };
        // The height at a right angle to the line, which a slant leaves as it is.
        let size = (matrix.determinant() / a.hypot(b) * state.size * font.em).abs() as f32;
        Self {
            axis,
            step,
            start: matrix * Point::new(0.0, state.rise),
            offset: 0.0,
            along: Vec2::from_angle(degrees.to_radians()),
            baseline_shift: if font.is_vertical {
                VERTICAL_BASELINE * size
            } else {
                0.0
            },
            model: Glyph {
                text: 0..0,
                angle: degrees.rem_euclid(360.0) as i16,
                left: 0.0,
                right: 0.0,
                baseline: 0.0,
                size: if size.is_finite() { size } else { 0.0 },
                is_bold: font.is_bold,
                look: Look::default(),
                tag: None,
            },
        }
    }

    /// The next glyph, and where on the page it is.
    fn place(&self, advance: f64) -> (Glyph, Point) {
        let origin = self.start + self.step * self.offset;
        let left = self.along.dot(origin.to_vec2());
        let right = left + self.along.dot(self.step) * advance;
        let glyph = Glyph {
            left: left.min(right) as f32,
            right: left.max(right) as f32,
            baseline: self.along.cross(origin.to_vec2()) as f32 + self.baseline_shift,
            ..self.model.clone()
        };
        (glyph, origin)
    }
}
