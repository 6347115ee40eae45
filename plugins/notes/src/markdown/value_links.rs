//! The links in properties that cannot be seen in the YAML as it is written: those that it folds or
//! escapes, and bare paths such as `cover: art/dusk.jpg`.

use std::ops::Range;

use super::front_matter::Property;
use super::{Link, LinkKind, Structure, inline};
use crate::ids::{extension, is_attachment_type};
use crate::text::line_end;

/// The links in one value, with their places in it.
pub fn in_value(value: &str) -> Vec<Link> {
    if value.contains("[[") || value.contains("](") {
        let parsed = Structure::parse(value);
        return [parsed.links, parsed.inner_links].concat();
    }
    let is_path = extension(value).is_some_and(|extension| is_attachment_type(&extension))
        && !value.contains(['\n', '{', '<'])
        && !inline::has_scheme(value);
    let link = is_path.then(|| Link {
        kind: LinkKind::Path,
        whole: 0..value.len(),
        target: 0..value.len(),
        may_be_prose: true,
        ..Link::wiki(value, "")
    });
    Vec::from_iter(link)
}

/// Whether the links in `value` show in `yaml` as they are.
pub fn is_plain(value: &str, link: &Link, yaml: &str) -> bool {
    let written = &value[link.whole.clone()];
    link.kind != LinkKind::Path
        && (yaml.contains(written) || yaml.contains(&written.replace('\'', "''")))
}

/// Those links of `properties`, each with an empty range at the end of its property's first line.
pub fn find(text: &str, yaml: &Range<usize>, properties: &[Property]) -> Vec<Link> {
    let mut links = Vec::new();
    for property in properties {
        for value in &property.values {
            for link in in_value(value) {
                if !is_plain(value, &link, &text[yaml.clone()]) {
                    let line = (0..property.line).fold(yaml.start, |at, _| line_end(text, at));
                    let at = line_end(text, line).saturating_sub(1).min(yaml.end);
                    links.push(Link {
                        whole: at..at,
                        target: at..at,
                        is_in_value: true,
                        ..link
                    });
                }
            }
        }
    }
    links
}
