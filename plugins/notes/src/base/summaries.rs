//! The summaries that every base has.

use super::methods::unique;
use super::value::Value;

/// None if there is none called `name`. Values of another type than it takes are left out.
pub fn built_in(name: &str, values: &[Value]) -> Option<Value> {
    let mut numbers = Vec::from_iter(values.iter().filter_map(|value| {
        value
            .number()
            .filter(|number| matches!(value, Value::Number(_)) && number.is_finite())
    }));
    numbers.sort_by(f64::total_cmp);
    let mut dates = Vec::from_iter(values.iter().filter_map(|value| {
        if let Value::Date(date) = value {
            Some(*date)
        } else {
            None
        }
    }));
    dates.sort_by_key(|date| date.time);
    let count = |is_counted: &dyn Fn(&Value) -> bool| {
        Some(values.iter().filter(|value| is_counted(value)).count() as f64)
    };
    let (length, sum) = (numbers.len(), numbers.iter().sum::<f64>());
    let mean = (length > 0).then(|| sum / length as f64);
    let number = match name.to_ascii_lowercase().as_str() {
        "average" => mean,
        "sum" => Some(sum),
        "min" => numbers.first().copied(),
        "max" => numbers.last().copied(),
        "median" => mean.map(|_| numbers[(length - 1) / 2].midpoint(numbers[length / 2])),
        "stddev" => mean.map(|mean| {
            (numbers
                .iter()
                .map(|number| (number - mean).powi(2))
                .sum::<f64>()
                / length as f64)
                .sqrt()
        }),
        "range" => match (dates.first(), dates.last()) {
            (Some(earliest), Some(latest)) if length == 0 => {
                return Some(Value::Duration(super::time::Duration {
                    months: 0.0,
                    ms: latest.ms_since(*earliest),
                }));
            }
            _ => mean.map(|_| numbers[length - 1] - numbers[0]),
        },
        "earliest" => return Some(dates.first().copied().map_or(Value::Null, Value::Date)),
        "latest" => return Some(dates.last().copied().map_or(Value::Null, Value::Date)),
        "checked" => count(&|value| matches!(value, Value::Bool(true))),
        "unchecked" => count(&|value| matches!(value, Value::Bool(false))),
        "empty" => count(&Value::is_empty),
        "filled" => count(&|value| !value.is_empty()),
        "unique" => Some(
            unique(values)
                .iter()
                .filter(|value| !value.is_empty())
                .count() as f64,
        ),
        _ => return None,
    };
    Some(number.map_or(Value::Null, Value::Number))
}
