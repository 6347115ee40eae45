//! Office's equations, written on one line.

use crate::inline::placeholder;
use crate::xml::Tree;

pub fn read(equation: &Tree<'_>) -> String {
    placeholder("equation", &inside(equation))
}

fn inside(parent: &Tree<'_>) -> String {
    parent.children().map(term).collect()
}

fn term(element: &Tree<'_>) -> String {
    let part = |name: &str| element.at(name).map(inside).unwrap_or_default();
    let grouped = |name: &str| match part(name) {
        text if text.chars().count() == 1 || text.parse::<u64>().is_ok() => text,
        text => format!("({text})"),
    };
    let script = |sign: &str, name: &str| match part(name).is_empty() {
        true => String::new(),
        false => format!("{sign}{}", grouped(name)),
    };
    let sign = |path: &str, default: &str| element.value(path).unwrap_or_else(|| default.into());
    let joined =
        |name: &str, between: &str| Vec::from_iter(element.all(name).map(inside)).join(between);
    match element.name() {
        "t" => element.text(),
        "f" if sign("fPr/type", "") == "noBar" => format!("{} over {}", part("num"), part("den")),
        "f" => format!("({}/{})", grouped("num"), grouped("den")),
        "sSup" | "sSub" | "sSubSup" => {
            format!("{}{}{} ", part("e"), script("_", "sub"), script("^", "sup"))
        }
        "sPre" => format!("{}{} {}", script("_", "sub"), script("^", "sup"), part("e")),
        "rad" if part("deg").is_empty() => format!("√{}", grouped("e")),
        "rad" => format!("{}^(1/{})", grouped("e"), grouped("deg")),
        "nary" => {
            let operator = sign("naryPr/chr", "∫");
            format!(
                "{operator}{}{} {}",
                script("_", "sub"),
                script("^", "sup"),
                part("e")
            )
        }
        "d" => {
            let terms = joined("e", &sign("dPr/sepChr", "|"));
            format!(
                "{}{terms}{}",
                sign("dPr/begChr", "("),
                sign("dPr/endChr", ")")
            )
        }
        "func" => format!("{} {}", part("fName"), part("e")),
        "limLow" => format!("{}{} ", part("e"), script("_", "lim")),
        "limUpp" => format!("{}{} ", part("e"), script("^", "lim")),
        "acc" => part("e") + &sign("accPr/chr", "\u{302}"),
        "bar" => format!("bar({})", part("e")),
        "m" => Vec::from_iter(element.all("mr").map(term)).join("; "),
        "mr" => joined("e", ", "),
        "eqArr" => joined("e", "; "),
        "del" => String::new(),
        _ => inside(element),
    }
}
