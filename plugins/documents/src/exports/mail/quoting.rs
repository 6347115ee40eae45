//! Tells a reply's own words from the earlier messages that it quotes.

/// What Outlook and others put above the message that is answered, which they quote without marks.
const HISTORY_LINES: [&str; 5] = [
    "original message",
    "원본 메일",
    "원본 메시지",
    "元のメッセージ",
    "ursprüngliche nachricht",
];
const SENDER_LABELS: [&str; 3] = ["From: ", "보낸 사람: ", "보낸사람: "];
const SENT_LABELS: [&str; 3] = ["Sent: ", "보낸 날짜: ", "보낸날짜: "];

/// Where the earlier messages begin that a reply ends with. A quotation between its own lines stays there.
pub fn history_start(text: &str) -> usize {
    let lines = Vec::from_iter(text.split_inclusive('\n'));
    let starts = |index: usize, labels: &[&str]| {
        lines
            .get(index)
            .is_some_and(|line| labels.iter().any(|own| line.starts_with(own)))
    };
    let is_divider = |index: &usize| {
        let line = lines[*index].trim_start();
        line.starts_with("--")
            && HISTORY_LINES
                .iter()
                .any(|words| line.to_lowercase().contains(words))
            || starts(*index, &SENDER_LABELS) && starts(index + 1, &SENT_LABELS)
    };
    let end = (0..lines.len()).find(is_divider).unwrap_or(lines.len());
    let signature = lines[..end]
        .iter()
        .rposition(|line| line.trim_end() == "--")
        .unwrap_or(end);
    let own = lines[..signature]
        .iter()
        .rposition(|line| !line.starts_with('>') && !line.trim().is_empty());
    let first = match own {
        Some(last)
            if lines[last..signature]
                .iter()
                .any(|line| line.starts_with('>')) =>
        {
            // Such as "On Monday, Ana wrote:", which Gmail wraps inside the address.
            let is_wrapped = last > 0 && lines[last - 1].trim_end().ends_with('<');
            match lines[last].trim_end().ends_with(':') {
                true => last - usize::from(is_wrapped),
                false => last + 1,
            }
        }
        _ => end,
    };
    lines[..first].iter().map(|line| line.len()).sum()
}
