use std::sync::Mutex;
pub static T: Mutex<Vec<(usize, f32)>> = Mutex::new(Vec::new());
pub fn t(i: usize, default: f32) -> f32 {
    T.lock()
        .unwrap()
        .iter()
        .find(|p| p.0 == i)
        .map_or(default, |p| p.1)
}
pub fn take(query: &str) -> &str {
    let Some((q, rest)) = query.split_once('\u{1}') else {
        return query;
    };
    *T.lock().unwrap() = rest
        .split(',')
        .filter_map(|p| p.split_once('='))
        .map(|(a, b)| (a.parse().unwrap(), b.parse().unwrap()))
        .collect();
    q
}
