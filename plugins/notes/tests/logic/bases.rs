//! The functions and operators of bases.

use jiff::civil::{DateTime, date};
use jiff::{SignedDuration, Timestamp};
use notedock_notes::base::{Base, File, Surroundings};
use notedock_notes::document::{self, Options};
use serde_json::{Value, json};

struct Seoul;

const AHEAD: SignedDuration = SignedDuration::from_hours(9);
const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

impl Surroundings for Seoul {
    fn now(&self) -> DateTime {
        date(2030, 1, 31).at(15, 4, 5, 0)
    }

    fn local(&self, instant_ms: i64) -> Option<DateTime> {
        EPOCH
            .checked_add(Timestamp::from_millisecond(instant_ms).ok()?.as_duration() + AHEAD)
            .ok()
    }

    fn instant_ms(&self, time: DateTime) -> i64 {
        (time.duration_since(EPOCH) - AHEAD).as_millis() as i64
    }

    fn created_ms(&self, _: &str) -> Option<i64> {
        None
    }

    fn is_text(&self, property: &str) -> bool {
        property == "code"
    }
}

/// The value of `expression` for the note `d/a.md`, in a base that `b.md` shows.
pub fn value(expression: &str) -> Result<Value, String> {
    let a = "---\nup: \"[[b]]\"\nborn: 2000-03-01\ncode: 2000-03-01\n평점: 7\nmy key: {x: 1}\ntags: [x/y]\n---\n![[p.png]] [t](../b.md)";
    let file = |(path, text): (&str, &str)| File {
        path: path.into(),
        size: text.len() as u64,
        modified_ms: 0,
        extra: document::parse(path, String::new(), text.as_bytes(), &Options::default())
            .details
            .and_then(|details| details.extra),
    };
    let files = [("b.md", "---\nn: 2\n---\n"), ("d/a.md", a)].map(file);
    let yaml = format!(
        "filters: file.name == \"a\"\nformulas: {}\nviews:\n  - order: [formula.f]\n",
        json!({"f": expression})
    );
    Ok(Base::read(&yaml)?
        .run(0, &files, "b.md", &Seoul)?
        .rows
        .remove(0)
        .1
        .remove(0))
}

#[test]
fn each_function_gives_its_value() {
    for (expression, expected) in [
        ("1 + 2 * 3 - -4 % 3", json!(8)),
        (
            "[!0 && 'a' < 'b', 0 || null, missing > 0, missing == null, '7' == 평점]",
            json!([true, false, false, true, true]),
        ),
        (
            "[if(평점, 1), if(0, 1), max(1, 5, 3), min(4, 2), number('3.5'), number(true), list(1), random() < 1]",
            json!([1, null, 5, 2, 3.5, 1, [1], true]),
        ),
        (
            "[escapeHTML('<&'), html('<b>'), icon('x'), image('p.png'), link('b', 'B')]",
            json!(["&lt;&amp;", "<b>", "x", "![[p.png]]", "[[b|B]]"]),
        ),
        (
            "[5.isTruthy(), born.isType('date'), code.isType('string'), 12.toString(), missing.isEmpty(), {}.isEmpty()]",
            json!([true, true, true, "12", true, true]),
        ),
        (
            "[today() + '1M', now() - '2h', date('2030-01-01 10:00:00') + duration('1d') * 2]",
            json!(["2030-02-28", "2030-01-31T13:04:05", "2030-01-03T10:00:00"]),
        ),
        (
            "[(now() + '1w') - now(), (today() - born).years.floor(), number(date('1970-01-02')), file.mtime.hour]",
            json!([604_800_000, 29, 54_000_000, 9]),
        ),
        (
            "[now().date(), now().time(), born.format('D MMM Z'), born.relative(), date('2030-01-01T20:00:00Z').day]",
            json!(["2030-01-31", "15:04:05", "1 Mar +09:00", "30 years ago", 2]),
        ),
        (
            "['Kiwi'.contains('KI'), 'kiwi'.containsAll('k', 'z'), 'kiwi'.containsAny('k', 'z'), 'kiwi'.startsWith('ki'), 'kiwi'.endsWith('x')]",
            json!([true, false, true, true, false]),
        ),
        (
            "['Ab'.lower(), 'ab cd'.title(), ' a '.trim(), 'ab'.repeat(2), '한글'.reverse(), 'kiwis'.slice(1, -1), '한글'.length]",
            json!(["ab", "Ab Cd", "a", "abab", "글한", "iwi", 2]),
        ),
        (
            r"['a.b.c'.replace('.', ''), 'a-b-c'.replace(/-/, '+'), 'x1 y2'.replace(/(\w)(\d)/g, '$2$1'), 'a, b,c'.split(/, ?/, 2), /^K(?=i)/i.matches('kiwi')]",
            json!(["abc", "a+b-c", "1x 2y", ["a", "b"], true]),
        ),
        (
            "[(-1.5).abs(), 1.2.ceil(), 1.8.floor(), 0.5.round(), 1.256.round(2), 2.5.toFixed(0), 1.toFixed(2)]",
            json!([1.5, 2, 1, 1, 1.26, "3", "1.00"]),
        ),
        (
            "[5, 6, 7].filter(index > 0).map(value * 2).reduce(acc + value, 0)",
            json!(26),
        ),
        (
            "[[10, [9, 9]].flat().unique().sort(), [1, 2, 3].reverse().slice(1).join('-'), [1, 2].containsAll(1, 2), [1, 4].mean()]",
            json!([[9, 10], "2-1", true, 2.5]),
        ),
        (
            "[note['my key'].x, note['my key'].keys(), {'a': 1}.values(), this.n, up.asFile().properties.n]",
            json!([1, ["x"], [1], 2, 2]),
        ),
        (
            "[file.name, file.basename, file.path, file.folder, file.ext, file.tags, file.embeds, file.links.length, this.file.backlinks]",
            json!([
                "a",
                "a",
                "d/a.md",
                "d",
                "md",
                ["#x/y"],
                ["[[p.png]]"],
                3,
                ["[[d/a]]"]
            ]),
        ),
        (
            "[up == this, file.hasLink('b'), file.asLink().linksTo(this), file.hasTag('q', 'X'), tags.contains('#x'), file.inFolder('d'), file.hasProperty('up'), file('b') == up]",
            Value::from(vec![true; 8]),
        ),
    ] {
        assert_eq!(value(expression), Ok(expected), "{expression}");
    }
}

#[test]
fn what_would_never_end_is_an_error() {
    for expression in [
        "formula.f",
        &"(".repeat(5000),
        &"1+".repeat(5000),
        "'ab'.repeat(1e12)",
    ] {
        assert!(value(expression).is_err());
    }
}
