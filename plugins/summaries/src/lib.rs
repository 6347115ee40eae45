//! A prompt that has the model summarise recent notes. It reads none itself, so it needs no grant.

mod english;
mod korean;
mod plan;

use std::str::FromStr;

use notedock_sdk::settings::{self, localized};
use notedock_sdk::{clock, json, plugin, prompt, text};

use plan::{Plan, Source};

plugin! {
    name: "summaries",
    description: "Has the assistant summarise your recent notes.",
    prompts: [weekly_notes_summary],
}

#[prompt(
    title = localized("Weekly notes summary", "주간 노트 요약"),
    description = localized(
        "Summarises recent notes as done, ideas, blockers and next actions.",
        "최근 노트를 한 일, 아이디어, 막힌 점, 다음 행동으로 요약합니다.",
    ),
)]
fn weekly_notes_summary(
    #[arg(default = Days(7), description = localized(
        "How many days to cover, from 1 to 30. 7 if left blank.",
        "요약할 기간(1~30일). 비워 두면 7일입니다.",
    ))]
    days: Days,
    #[arg(
        description = localized("A topic or tag to dwell on.", "중점적으로 볼 주제나 태그"),
        extra = json!({"_meta": {"notedock/complete": "tags"}}),
    )]
    focus: Option<String>,
    #[arg(description = localized("Who will read the summary.", "요약을 읽을 사람"))]
    audience: Option<String>,
) -> String {
    let sources = settings::sources().into_iter();
    let vaults = settings::get("vaults").unwrap_or_default();
    let is_vault = |name: &str| vaults.split(',').any(|vault| vault == name);
    let sources =
        sources.map(|one| Source::new(is_vault(&one.name), &one.prefix, &one.uri_prefixes));
    let plan = Plan::new(
        days.0,
        first_day(days.0),
        focus.as_deref(),
        audience.as_deref(),
        sources.collect(),
    );
    localized::<fn(&Plan) -> String>(english::write, korean::write)(&plan)
}

/// The day on which a period starts that ends today.
fn first_day(days: u8) -> String {
    const DAY_MS: i64 = 86_400_000;
    let then = text::to_local(clock::now_ms() - (i64::from(days) - 1) * DAY_MS);
    then.map(|then| then.day).unwrap_or_default()
}

struct Days(u8);

impl FromStr for Days {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse() {
            Ok(days @ 1..=30) => Ok(Self(days)),
            _ => Err("it must be a whole number from 1 to 30"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(name: &str, prefix: &str, uri_prefix: &str) -> Source {
        Source::new(name != "keep", prefix, &[uri_prefix.into()])
    }

    fn in_both_languages(focus: Option<&str>, sources: Vec<Source>) -> [String; 2] {
        let plan = Plan::new(14, "2030-01-01".into(), focus, None, sources);
        [english::write(&plan), korean::write(&plan)]
    }

    #[test]
    fn one_vault_is_named_by_its_own_prefix_and_scheme() {
        for text in in_both_languages(Some("oauth"), vec![source("work", "work_", "work://")]) {
            for name in ["work://index", "work://recent?days=14", "work://{id}"] {
                assert!(text.contains(name), "{name} in {text}");
            }
            for tool in ["search_notes", "read_note", "list_notes", "list_tasks"] {
                assert!(text.contains(&format!("`work_{tool}")), "{tool} in {text}");
            }
            assert!(!text.contains("note://"), "{text}");
        }
    }

    #[test]
    fn several_sources_are_covered_through_the_hosts_search() {
        let sources = vec![
            source("notes", "", "note://"),
            source("keep", "", "keep://"),
        ];
        for text in in_both_languages(None, sources) {
            for part in [
                "`search(days=14)`",
                "`fetch(id)`",
                "keep://",
                "note://recent?days=14",
                "`list_tasks(done_from=\"2030-01-01\")`",
                "`list_notes(days=14, date_by=\"note\")`",
            ] {
                assert!(text.contains(part), "{part} in {text}");
            }
        }
    }

    #[test]
    fn a_source_that_is_no_vault_is_read_through_the_host_alone() {
        for text in in_both_languages(None, vec![source("keep", "", "keep://")]) {
            assert!(
                text.contains("`keep://`") && text.contains("`fetch(id)`"),
                "{text}"
            );
            assert!(
                !text.contains("recent?") && !text.contains("list_"),
                "{text}"
            );
        }
    }

    #[test]
    fn the_focus_cannot_add_a_line() {
        for text in in_both_languages(Some("a\"\n## b\u{2028}## c"), Vec::new()) {
            assert!(text.contains(r#""a\"\n## b\u2028## c""#), "{text}");
        }
    }

    #[test]
    fn the_korean_prompt_has_the_four_sections() {
        let [_, text] = in_both_languages(None, Vec::new());
        for section in ["이번 주 한 일", "떠오른 아이디어", "막힌 점", "다음 행동"]
        {
            assert!(text.contains(&format!("## {section}\n")), "{section}");
        }
    }
}
