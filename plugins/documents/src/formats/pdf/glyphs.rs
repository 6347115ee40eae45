//! The glyphs of a page, in the order in which they were drawn.

use std::ops::Range;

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

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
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
