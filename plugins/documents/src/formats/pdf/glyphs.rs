//! The glyphs of a page, in the order in which they were drawn.

use std::ops::Range;

use hayro_font::kurbo::Rect;

use super::rules::Rules;
use super::tags::Tag;
use crate::inline::Look;
use crate::script::is_cjk;

/// Its position is in a frame that turns with the text: `x` runs along the line, and `y` down to
/// the next line. So vertical and turned text is laid out as any other.
#[derive(Clone)]
pub struct Glyph {
    pub text: Range<usize>,
    /// The direction of writing, in degrees clockwise from the right.
    pub angle: i16,
    pub left: f32,
    pub right: f32,
    pub baseline: f32,
    pub size: f32,
    pub is_bold: bool,
    pub look: Look,
    pub tag: Option<Tag>,
}

impl Glyph {
    /// An upright glyph in a form's box.
    pub fn filling(area: Rect) -> Self {
        let size = area.height().clamp(6.0, 11.0);
        Self {
            text: 0..0,
            angle: 0,
            left: area.x0 as f32,
            right: area.x1 as f32,
            baseline: (area.center().y + 0.35 * size) as f32,
            size: size as f32,
            is_bold: false,
            look: Look::default(),
            tag: None,
        }
    }
}

/// How far left of a vertical line's middle its baseline lies, by the size of the text.
pub const VERTICAL_BASELINE: f32 = 0.35;
/// Fewer ideographs than this under one another may be the cells of a table.
const LEAST_IN_A_STACK: usize = 3;

#[derive(Default)]
pub struct Glyphs {
    text: String,
    all: Vec<Glyph>,
}

impl Glyphs {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn all_text(&self) -> &str {
        &self.text
    }

    pub fn all(&self) -> &[Glyph] {
        &self.all
    }

    pub fn text(&self, glyph: &Glyph) -> &str {
        &self.text[glyph.text.clone()]
    }

    pub fn push(&mut self, mut glyph: Glyph, text: &str) {
        glyph.text = self.text.len()..self.text.len() + text.len();
        self.text.push_str(text);
        self.all.push(glyph);
    }

    /// Makes one glyph with this text of all from `start` on.
    pub fn replace_from(&mut self, start: usize, text: &str) {
        let Some(mut merged) = self.all.get(start).cloned() else {
            return;
        };
        for glyph in self.all.drain(start..) {
            if glyph.angle == merged.angle && (glyph.baseline - merged.baseline).abs() < merged.size
            {
                merged.left = merged.left.min(glyph.left);
                merged.right = merged.right.max(glyph.right);
            }
        }
        if !text.is_empty() {
            self.push(merged, text);
        }
    }

    /// The text that OCR laid over a scan is invisible, and yet is what a reader sees.
    pub fn unhide(&mut self) {
        self.all
            .iter_mut()
            .for_each(|glyph| glyph.look.is_hidden = false);
    }

    /// Marks the glyphs at this angle that a line strikes out. A line that goes on past the text, as in
    /// a chart, strikes nothing.
    pub fn strike(&mut self, rules: &Rules, angle: i16) {
        let line_of = |glyph: &Glyph| rules.through(glyph).filter(|_| glyph.angle == angle);
        let mut start = 0;
        while start < self.all.len() {
            let Some(line) = line_of(&self.all[start]) else {
                start += 1;
                continue;
            };
            let is_on_it =
                |glyph: &&Glyph| line_of(glyph).is_some_and(|own| std::ptr::eq(own, line));
            let end = start + self.all[start..].iter().take_while(is_on_it).count();
            let run = &mut self.all[start..end];
            let inked: f32 = run.iter().map(|glyph| glyph.right - glyph.left).sum();
            if line.length() < 1.35 * inked + 0.5 * run[0].size && line.length() > 0.7 * inked {
                run.iter_mut().for_each(|glyph| glyph.look.is_struck = true);
            }
            start = end;
        }
    }

    /// Office programs and browsers write vertical text as upright glyphs of a horizontal font, one
    /// under the other. This turns those into the frame of a vertical font.
    pub fn turn_stacks(&mut self) {
        let mut start = 0;
        while start < self.all.len() {
            let pairs = self.all[start..].windows(2);
            let end = start + 1 + pairs.take_while(|two| is_under(&two[0], &two[1])).count();
            let is_ideograph = |glyph: &&Glyph| self.text(glyph).starts_with(is_cjk);
            // A paragraph's last line may be shorter.
            let is_last_line = start
                .checked_sub(1)
                .is_some_and(|last| is_next_line(&self.all[last], &self.all[start]));
            if end - start >= LEAST_IN_A_STACK || is_last_line {
                let stack = &self.all[start..end];
                let upright = stack.iter().filter(|glyph| glyph.angle == 0);
                if upright.filter(is_ideograph).count() * 2 > stack.len() {
                    self.all[start..end].iter_mut().for_each(turn);
                }
            }
            start = end;
        }
    }
}

fn turn(glyph: &mut Glyph) {
    if glyph.angle == 0 {
        let middle = (glyph.left + glyph.right) / 2.0;
        glyph.left = glyph.baseline - 0.88 * glyph.size;
        glyph.right = glyph.left + glyph.size;
        glyph.baseline = VERTICAL_BASELINE * glyph.size - middle;
        glyph.angle = 90;
    }
}

fn is_next_line(last: &Glyph, next: &Glyph) -> bool {
    last.angle == 90
        && next.angle == 0
        && (0.5..3.0).contains(&((-last.baseline - next.left) / next.size))
}

/// Latin letters in a vertical line are turned already.
fn is_under(above: &Glyph, below: &Glyph) -> bool {
    let is_level = above.angle == 0 && below.angle == 0 && above.baseline == below.baseline;
    if is_level
        || ![above, below]
            .iter()
            .all(|glyph| matches!(glyph.angle, 0 | 90))
    {
        return false;
    }
    let (mut above, mut below) = (above.clone(), below.clone());
    turn(&mut above);
    turn(&mut below);
    (below.baseline - above.baseline).abs() < 0.7 * above.size
        && (-0.7..0.7).contains(&((below.left - above.right) / above.size))
}
