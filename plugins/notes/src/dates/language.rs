//! The names of months and weekdays, as Moment.js writes them in the languages that Obsidian may be set to.

use pure_rust_locales as locales;

#[derive(Clone, Copy, PartialEq)]
pub struct Language {
    months: &'static [&'static str],
    short_months: &'static [&'static str],
    weekdays: &'static [&'static str],
    short_weekdays: &'static [&'static str],
    /// What Moment puts before and after a short weekday, where the system's locales put nothing.
    around_weekday: (&'static str, &'static str),
    /// What follows a day's number in `Do`. English has its own rule.
    pub after_day: Option<&'static str>,
    pub halves_of_day: [&'static str; 2],
    is_lower_case: bool,
}

macro_rules! language {
    ($locale:ident $(, $field:ident: $value:expr)*) => {
        Language {
            $($field: $value,)*
            ..Language {
                months: locales::$locale::LC_TIME::MON,
                short_months: locales::$locale::LC_TIME::ABMON,
                weekdays: locales::$locale::LC_TIME::DAY,
                short_weekdays: locales::$locale::LC_TIME::ABDAY,
                around_weekday: ("", ""),
                after_day: None,
                halves_of_day: ["AM", "PM"],
                is_lower_case: false,
            }
        }
    };
}

pub const ENGLISH: Language = language!(en_US);
pub const KOREAN: Language =
    language!(ko_KR, after_day: Some("일"), halves_of_day: ["오전", "오후"]);
/// Where two write a name alike, the earlier is taken.
pub static ALL: [Language; 16] = [
    ENGLISH,
    KOREAN,
    language!(ja_JP, after_day: Some("日"), halves_of_day: ["午前", "午後"]),
    language!(zh_CN, after_day: Some("日"), around_weekday: ("周", "")),
    language!(zh_TW, after_day: Some("日"), around_weekday: ("週", ""), weekdays: locales::zh_CN::LC_TIME::DAY),
    language!(de_DE, after_day: Some("."), around_weekday: ("", ".")),
    language!(fr_FR, after_day: Some("")),
    language!(es_ES, after_day: Some("º"), around_weekday: ("", ".")),
    language!(it_IT, after_day: Some("º")),
    language!(pt_BR, after_day: Some("º")),
    language!(nl_NL, around_weekday: ("", ".")),
    language!(ru_RU, is_lower_case: true),
    language!(uk_UA, is_lower_case: true),
    language!(pl_PL, after_day: Some(".")),
    language!(tr_TR),
    language!(id_ID),
];

impl Language {
    fn cased(&self, name: &str) -> String {
        if self.is_lower_case {
            name.to_lowercase()
        } else {
            name.trim().to_owned()
        }
    }

    /// `month` counts from 1. `token` is `MMMM` or `MMM`.
    pub fn month(&self, month: i8, token: &str) -> String {
        self.cased(
            (if token == "MMMM" {
                self.months
            } else {
                self.short_months
            })[month as usize - 1],
        )
    }

    /// `weekday` counts from Sunday, which is 0. `token` is `dddd`, `ddd` or `dd`.
    pub fn weekday(&self, weekday: i8, token: &str) -> String {
        let (short, (before, after)) = (
            self.cased(self.short_weekdays[weekday as usize]),
            self.around_weekday,
        );
        match token {
            "dddd" => self.cased(self.weekdays[weekday as usize]),
            "ddd" => format!("{before}{short}{after}"),
            _ => short.chars().take(2).collect(),
        }
    }
}
