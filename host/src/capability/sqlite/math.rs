//! SQLite's math functions. Most builds have them, so queries, views and generated columns use them,
//! but the bundled one leaves them out, and a flag to add them would not survive `cargo install`.

use rusqlite::{
    Connection, Result,
    functions::{Context, FunctionFlags},
    types::{Value, ValueRef},
};

type OfOne = fn(f64) -> f64;
type OfTwo = fn(f64, f64) -> f64;

/// These give an integer back as it is.
const ROUNDING: [(&str, OfOne); 4] = [
    ("ceil", f64::ceil),
    ("ceiling", f64::ceil),
    ("floor", f64::floor),
    ("trunc", f64::trunc),
];

const OF_ONE: [(&str, OfOne); 20] = [
    ("acos", f64::acos),
    ("acosh", f64::acosh),
    ("asin", f64::asin),
    ("asinh", f64::asinh),
    ("atan", f64::atan),
    ("atanh", f64::atanh),
    ("cos", f64::cos),
    ("cosh", f64::cosh),
    ("degrees", f64::to_degrees),
    ("exp", f64::exp),
    ("ln", |x| positive(x).ln()),
    ("log", |x| positive(x).log10()),
    ("log10", |x| positive(x).log10()),
    ("log2", |x| positive(x).log2()),
    ("radians", f64::to_radians),
    ("sin", f64::sin),
    ("sinh", f64::sinh),
    ("sqrt", f64::sqrt),
    ("tan", f64::tan),
    ("tanh", f64::tanh),
];

const OF_TWO: [(&str, OfTwo); 5] = [
    ("atan2", f64::atan2),
    ("log", |base, x| positive(x).ln() / positive(base.ln())),
    ("mod", |x, y| x % y),
    ("pow", f64::powf),
    ("power", f64::powf),
];

fn positive(x: f64) -> f64 {
    if x > 0.0 { x } else { f64::NAN }
}

/// An argument as SQLite takes it: text that is a number counts as one, and all else as NULL.
fn number(context: &Context<'_>, index: usize) -> Value {
    match context.get_raw(index) {
        ValueRef::Integer(integer) => Value::Integer(integer),
        ValueRef::Real(real) => Value::Real(real),
        ValueRef::Text(text) => {
            let text = str::from_utf8(text).unwrap_or_default().trim();
            let real = text.parse().ok().filter(|real: &f64| real.is_finite());
            text.parse()
                .map_or(real.map_or(Value::Null, Value::Real), Value::Integer)
        }
        _ => Value::Null,
    }
}

fn real(value: Value) -> Option<f64> {
    match value {
        Value::Integer(integer) => Some(integer as f64),
        Value::Real(real) => Some(real),
        _ => None,
    }
}

/// SQLite turns a result that is not a number into NULL.
pub fn install(connection: &mut Connection) -> Result<()> {
    let pure = FunctionFlags::SQLITE_UTF8
        | FunctionFlags::SQLITE_DETERMINISTIC
        | FunctionFlags::SQLITE_INNOCUOUS;
    for (name, round) in ROUNDING {
        connection.create_scalar_function(name, 1, pure, move |context| {
            match number(context, 0) {
                Value::Real(real) => Ok(Value::Real(round(real))),
                other => Ok(other),
            }
        })?;
    }
    for (name, of) in OF_ONE {
        connection.create_scalar_function(name, 1, pure, move |context| {
            Ok(real(number(context, 0)).map(of))
        })?;
    }
    for (name, of) in OF_TWO {
        connection.create_scalar_function(name, 2, pure, move |context| {
            let both = real(number(context, 0)).zip(real(number(context, 1)));
            Ok(both.map(|(x, y)| of(x, y)))
        })?;
    }
    connection.create_scalar_function("pi", 0, pure, |_| Ok(std::f64::consts::PI))
}
