//! Finds where the tables are that have no drawn grid: between level lines, or by their text alone.

use hayro_font::kurbo::Rect;

use super::super::lines::rows as text_lines;
use super::super::paragraphs::{Block, paragraphs};
use super::super::rules::{Rule, Rules};
use super::super::spans::Span;
use super::columns::{self, Piece};
use super::{finish, inside, rows};

/// Rows are at most this far apart, in ems from baseline to baseline.
const ROW_GAP: f32 = 3.6;
/// How far the ends of one table's lines may differ, in points.
const SAME_END: f32 = 8.0;
const NARROWEST_TABLE: f32 = 80.0;
/// A page with more level lines is a chart or a form.
const MOST_RULES: usize = 600;

/// The areas from one level line down to another of the same length, in which the text has columns.
pub fn between_lines(spans: &[Span], rules: &Rules) -> Vec<Rect> {
    let mut left = Vec::from_iter(
        rules
            .level
            .iter()
            .filter(|rule| rule.length() >= NARROWEST_TABLE)
            .take(MOST_RULES),
    );
    left.sort_by(|a, b| b.length().total_cmp(&a.length()));
    let mut areas = Vec::<Rect>::new();
    while let Some(&longest) = left.first() {
        let is_like = |rule: &mut &Rule| {
            (rule.reach.start - longest.reach.start)
                .abs()
                .max((rule.reach.end - longest.reach.end).abs())
                < SAME_END
        };
        let mut like = Vec::from_iter(left.extract_if(1.., is_like));
        like.push(left.remove(0));
        like.sort_by(|a, b| a.at.total_cmp(&b.at));
        let area = |top: &Rule, bottom: &Rule| {
            Rect::new(
                (longest.reach.start - SAME_END).into(),
                top.at.into(),
                (longest.reach.end + SAME_END).into(),
                bottom.at.into(),
            )
        };
        let kinds = Vec::from_iter(
            like.windows(2)
                .map(|two| (area(two[0], two[1]), kind(spans, area(two[0], two[1])))),
        );
        for run in kinds.split(|(_, kind)| *kind == Band::Other) {
            let first = run.iter().position(|(_, kind)| *kind == Band::Columns);
            let last = run.iter().rposition(|(_, kind)| *kind == Band::Columns);
            // One band alone may be a header with its rows under it, or a page between its head and its foot.
            if let Some((first, last)) = first.zip(last).filter(|(first, last)| first < last) {
                let whole = run[first].0.union(run[last].0);
                if areas
                    .iter()
                    .all(|other| other.intersect(whole).area() == 0.0)
                {
                    areas.push(whole);
                }
            }
        }
    }
    areas
}

#[derive(PartialEq)]
enum Band {
    Columns,
    /// Nothing, or the label of a group of rows.
    Label,
    Other,
}

fn kind(spans: &[Span], area: Rect) -> Band {
    let own = inside(spans, area);
    let lines = Vec::from_iter(text_lines(&own).iter().map(|line| columns::pieces(line)));
    let sticks_out = own
        .iter()
        .any(|span| f64::from(span.left) < area.x0 - 5.0 || f64::from(span.right) > area.x1 + 5.0);
    let is_long = |line: &&Vec<Piece<'_>>| {
        line.len() == 1 && f64::from(line[0].right - line[0].left) > 0.7 * area.width()
    };
    let is_caption = lines.iter().any(|line| is_caption(line));
    let (divided, long) = (
        lines.iter().filter(|line| line.len() > 1).count(),
        lines.iter().filter(is_long).count(),
    );
    let height = lines.len() as f64 * own.first().map_or(0.0, |span| span.size.into());
    match divided {
        _ if sticks_out || is_caption || area.height() > 3.0 * height + 40.0 => Band::Other,
        0 if lines.len() <= 2 => Band::Label,
        1.. if long * 4 <= lines.len() && long <= 2 => Band::Columns,
        _ => Band::Other,
    }
}

fn is_caption(line: &[Piece<'_>]) -> bool {
    let text = line[0]
        .text()
        .trim_start_matches(['[', '<', '※'])
        .to_lowercase();
    let is_numbered = |word: &&str| {
        text.strip_prefix(*word).is_some_and(|rest| {
            rest.trim_start()
                .chars()
                .take(4)
                .any(|c| c.is_ascii_digit())
        })
    };
    ["table", "figure", "exhibit", "표", "그림"]
        .iter()
        .any(is_numbered)
        || ["source:", "sources:", "note:", "notes:", "자료:", "출처:"]
            .iter()
            .any(|word| text.starts_with(word))
}

/// Writes one column of a page as tables and the paragraphs between them.
pub fn write(spans: &[&Span], rules: &Rules, blocks: &mut Vec<Block>) {
    let lines = Vec::from_iter(text_lines(spans).iter().map(|line| columns::pieces(line)));
    let (mut prose, mut start) = (Vec::new(), 0);
    while start < lines.len() {
        let count = height(&lines[start..]);
        let own = lines[start..start + count]
            .iter()
            .flatten()
            .flat_map(|piece| &piece.spans)
            .copied();
        let (placeholders, own): (Vec<&Span>, Vec<&Span>) =
            own.partition(|span| span.stands_for.is_some());
        let is_table = is_regular(&lines[start..start + count]);
        start += count;
        match is_table.then(|| rows::infer(&own, rules)).flatten() {
            Some(cells) => {
                blocks.extend(paragraphs(&std::mem::take(&mut prose)));
                blocks.push(Block::Table(finish(cells).0));
            }
            None => prose.extend(own),
        }
        for index in placeholders.iter().filter_map(|span| span.stands_for) {
            blocks.extend(paragraphs(&std::mem::take(&mut prose)));
            blocks.push(Block::Placeholder(index));
        }
    }
    blocks.extend(paragraphs(&prose));
}

/// How many of the first lines may be one table. It is 1 if the first starts none.
fn height(lines: &[Vec<Piece<'_>>]) -> usize {
    let is_placeholder = |line: &[Piece<'_>]| {
        line.iter()
            .flat_map(|piece| &piece.spans)
            .any(|span| span.stands_for.is_some())
    };
    if lines[0].len() < 2 || is_placeholder(&lines[0]) || is_caption(&lines[0]) {
        return 1;
    }
    let (mut count, mut widest) = (1, &lines[0]);
    for (index, line) in lines.iter().enumerate().skip(1) {
        let (own, above) = (line[0].spans[0], lines[index - 1][0].spans[0]);
        let columns = Vec::from_iter(widest.iter().map(|piece| piece.left..piece.right));
        let crosses = line
            .iter()
            .any(|piece| columns::overlapped(&columns, piece).len() > 1);
        let is_sentence = line.len() == 1
            && crosses
            && line[0].right - line[0].left
                > 0.6 * (widest[widest.len() - 1].right - widest[0].left);
        if own.baseline - above.baseline > ROW_GAP * own.size
            || is_sentence
            || is_placeholder(line)
            || is_caption(line)
            || index > count + 5
        {
            break;
        }
        let is_wrapped = index == count
            && !crosses
            && own.baseline - above.baseline < 1.4 * own.size
            && (line[0].left >= widest[0].right || own.text.starts_with(char::is_lowercase));
        if line.len() > 1 || is_wrapped {
            count = index + 1;
        }
        if line.len() >= widest.len() {
            widest = line;
        }
    }
    count
}

/// The labels of a chart and the words of justified lines are scattered, but cells stand under each other.
fn is_regular(lines: &[Vec<Piece<'_>>]) -> bool {
    let divided = Vec::from_iter(lines.iter().filter(|line| line.len() > 1));
    let lines_up = |a: &Piece<'_>, b: &Piece<'_>| {
        let off = [a.left - b.left, a.right - b.right, a.middle() - b.middle()];
        off.into_iter().any(|off| off.abs() < 0.5 * a.spans[0].size)
    };
    let is_aligned = |index: usize, piece: &Piece<'_>| {
        let near =
            (index.saturating_sub(3)..divided.len().min(index + 4)).filter(|other| *other != index);
        near.flat_map(|other| divided[other])
            .any(|other| lines_up(piece, other))
    };
    let aligned = divided.iter().enumerate().map(|(index, line)| {
        line[1..]
            .iter()
            .filter(|piece| is_aligned(index, piece))
            .count()
    });
    let all: usize = divided.iter().map(|line| line.len() - 1).sum();
    let is_space = |two: &&[Piece<'_>]| {
        two[1].left - two[0].right < 1.9 * two[0].spans[0].size
            && !two[1].is_value()
            && two[1].spans[0].rule.is_none()
    };
    let spaces: usize = divided
        .iter()
        .map(|line| line.windows(2).filter(is_space).count())
        .sum();
    let aligned: usize = aligned.sum();
    let in_figure = divided
        .iter()
        .filter(|line| line.iter().any(|piece| piece.spans[0].is_in_figure))
        .count();
    let is_justified = spaces * 3 > all * 2 && (aligned < all || divided.len() < 4);
    divided.len() >= 2 && aligned * 3 >= all * 2 && !is_justified && in_figure * 2 < divided.len()
}
