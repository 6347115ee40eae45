//! Makes the rows of a view: it filters, sorts, groups, limits and sums up.

use std::cell::{Cell, OnceCell};

use serde_json::{Map, Value as Json, json};

use super::evaluate::{Evaluator, Formulas, Scope, cannot_run};
use super::files::Files;
use super::summaries;
use super::syntax::Expression;
use super::value::{SortKey, Value};
use super::written;

#[derive(Default)]
pub struct Table {
    /// The names that the view shows.
    pub columns: Vec<String>,
    /// What each column is, such as `note.author` or `formula.price`.
    pub properties: Vec<String>,
    /// Each file's path, and its cells.
    pub rows: Vec<(String, Vec<Json>)>,
    /// The `value`, the `count` and the `summaries` of each group, in the order of the rows.
    pub groups: Vec<Json>,
    /// By column, the name of its summary and the value.
    pub summaries: Map<String, Json>,
    pub notices: Vec<String>,
    /// Its filters depend on the file that shows it.
    pub uses_this: bool,
}

/// An expression, and how it has fared. One note with an odd value must not stop a whole view.
struct Step {
    text: String,
    expression: Expression,
    runs: Cell<usize>,
    failures: Cell<usize>,
    first_failure: OnceCell<String>,
}

impl Step {
    fn new(text: String, expression: Expression) -> Self {
        Self {
            text,
            expression,
            runs: Cell::new(0),
            failures: Cell::new(0),
            first_failure: OnceCell::new(),
        }
    }

    /// For a column, whose name need not be an expression.
    fn of_property(name: &str, formulas: &mut Formulas) -> Result<Self, String> {
        let kind = name
            .split_once('.')
            .filter(|(kind, _)| ["note", "file", "formula"].contains(kind));
        let (kind, name) = kind.unwrap_or(("note", name));
        let (text, expression) = (
            format!("{kind}.{name}"),
            Expression::Field(Expression::Name(kind.into()).into(), name.into()),
        );
        formulas
            .check(&expression)
            .map_err(|cause| cannot_run(&text, &cause))?;
        Ok(Self::new(text, expression))
    }

    fn value(&self, evaluator: &Evaluator, file: usize) -> Option<Value> {
        self.runs.update(|runs| runs + 1);
        let failed = |cause: &String| {
            self.failures.update(|failures| failures + 1);
            self.first_failure
                .get_or_init(|| format!("for {}, {cause}", evaluator.files.path(file)));
        };
        evaluator
            .value(&self.expression, Scope { file, named: &[] })
            .inspect_err(failed)
            .ok()
    }

    /// An error if it never worked, and a notice if it failed for some files.
    fn report(&self, outcome: &str) -> Result<Option<String>, String> {
        let Some(cause) = self.first_failure.get() else {
            return Ok(None);
        };
        if self.failures == self.runs {
            return Err(cannot_run(&self.text, cause));
        }
        Ok(Some(format!(
            "{}. It failed for {} files, which {outcome}.",
            cannot_run(&self.text, cause),
            self.failures.get()
        )))
    }
}

enum Filter {
    All(Vec<Self>),
    Any(Vec<Self>),
    Neither(Vec<Self>),
    Statement(Step),
}

impl Filter {
    fn read(json: &Json, formulas: &mut Formulas) -> Result<Self, String> {
        let mut each = |json: &Json| {
            let items = json
                .as_array()
                .map_or(std::slice::from_ref(json), Vec::as_slice);
            items
                .iter()
                .filter(|item| !written(item).is_empty())
                .map(|item| Self::read(item, formulas))
                .collect::<Result<Vec<_>, _>>()
        };
        Ok(match json {
            Json::Null | Json::Array(_) => Self::All(each(json)?),
            Json::Object(entries) => {
                let group = |(word, items): (&String, &Json)| match word.as_str() {
                    "and" => each(items).map(Self::All),
                    "or" => each(items).map(Self::Any),
                    "not" => each(items).map(Self::Neither),
                    _ => Err(cannot_run(
                        &format!("{word}: {}", written(items)),
                        "filters take and, or and not. An expression with `: ` needs quotes around it",
                    )),
                };
                Self::All(entries.iter().map(group).collect::<Result<_, _>>()?)
            }
            _ => Self::Statement(Step::new(written(json), formulas.compile(&written(json))?)),
        })
    }

    fn passes(&self, evaluator: &Evaluator, file: usize) -> bool {
        let passes = |filter: &Self| filter.passes(evaluator, file);
        match self {
            Self::All(filters) => filters.iter().all(passes),
            Self::Any(filters) => filters.is_empty() || filters.iter().any(passes),
            Self::Neither(filters) => !filters.iter().any(passes),
            Self::Statement(step) => step
                .value(evaluator, file)
                .is_some_and(|value| value.is_truthy()),
        }
    }

    fn steps(&self) -> Vec<&Step> {
        match self {
            Self::All(filters) | Self::Any(filters) | Self::Neither(filters) => {
                filters.iter().flat_map(Self::steps).collect()
            }
            Self::Statement(step) => vec![step],
        }
    }
}

struct Order {
    step: Step,
    is_descending: bool,
}

impl Order {
    fn read(json: &Json, formulas: &mut Formulas) -> Result<Self, String> {
        // The first version of bases wrote `column`.
        let name = json.get("property").or(json.get("column")).unwrap_or(json);
        Ok(Self {
            step: Step::of_property(&written(name), formulas)?,
            is_descending: written(&json["direction"]).eq_ignore_ascii_case("desc"),
        })
    }
}

struct Summary {
    column: Step,
    name: String,
    /// None for one that every base has.
    formula: Option<(String, Expression)>,
}

impl Summary {
    fn value(&self, evaluator: &Evaluator, files: &[usize]) -> Result<Json, String> {
        let values = Vec::from_iter(
            files
                .iter()
                .map(|&file| self.column.value(evaluator, file).unwrap_or_default()),
        );
        let value = match &self.formula {
            Some((text, formula)) => {
                let scope = Scope {
                    file: evaluator.this,
                    named: &[("values", Value::List(values.into()))],
                };
                evaluator
                    .value(formula, scope)
                    .map_err(|cause| cannot_run(text, &cause))?
            }
            None => summaries::built_in(&self.name, &values)
                .ok_or_else(|| format!("there is no summary {:?}", self.name))?,
        };
        Ok(json!({&self.name: value.to_json()}))
    }
}

/// Links to one file are one group, however each is written.
fn group_value(files: &Files, value: Value) -> Value {
    match (&value, value.file()) {
        (Value::List(items), _) => items
            .iter()
            .map(|item| group_value(files, item.clone()))
            .collect(),
        (Value::Link(_), Some(file)) => files.link_to(file, None),
        _ => value,
    }
}

fn listed(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

fn display_name(base: &Json, property: &str) -> String {
    let bare = property.strip_prefix("note.");
    let mut chosen = [Some(property), bare]
        .into_iter()
        .flatten()
        .map(|name| written(&base["properties"][name]["displayName"]));
    chosen.find(|name| !name.is_empty()).unwrap_or_else(|| {
        bare.or(property.strip_prefix("formula."))
            .unwrap_or(property)
            .to_owned()
    })
}

pub fn run(base: &Json, view: &Json, files: &Files, this: &str) -> Result<Table, String> {
    let mut formulas = Formulas::new(&base["formulas"]);
    let filter = Filter::All(vec![
        Filter::read(&base["filters"], &mut formulas)?,
        Filter::read(&view["filters"], &mut formulas)?,
    ]);
    let is_grouped = !view["groupBy"].is_null();
    let by_name = json!("file.name");
    let orders = Some(&view["groupBy"])
        .filter(|_| is_grouped)
        .into_iter()
        .chain(listed(&view["sort"]))
        .chain([&by_name]);
    let orders = orders
        .map(|order| Order::read(order, &mut formulas))
        .collect::<Result<Vec<_>, _>>()?;
    let shown = Some(listed(&view["order"]))
        .filter(|shown| !shown.is_empty())
        .unwrap_or(std::slice::from_ref(&by_name));
    let mut columns = shown
        .iter()
        .map(|name| Step::of_property(&written(name), &mut formulas))
        .collect::<Result<Vec<_>, _>>()?;
    // The app shows a group's value above its rows, and here each row has it.
    if is_grouped
        && !columns
            .iter()
            .any(|column| column.text == orders[0].step.text)
    {
        columns.push(Step::of_property(&orders[0].step.text, &mut formulas)?);
    }
    let mut summaries = Vec::new();
    for (column, name) in view["summaries"].as_object().into_iter().flatten() {
        let own = base["summaries"].get(written(name)).map(written);
        let formula = own
            .map(|text| formulas.compile(&text).map(|formula| (text, formula)))
            .transpose()?;
        summaries.push(Summary {
            column: Step::of_property(column, &mut formulas)?,
            name: written(name),
            formula,
        });
    }

    let alike = || {
        (0..files.count()).find(|&file| crate::ids::key(files.path(file)) == crate::ids::key(this))
    };
    let this = files
        .find(this)
        .or_else(alike)
        .ok_or_else(|| format!("{this} is not among the vault's files"))?;
    let evaluator = &Evaluator::new(files, &formulas, this);
    let sorted_by = |order: usize, file: usize| {
        let value = orders[order]
            .step
            .value(evaluator, file)
            .unwrap_or_default();
        if is_grouped && order == 0 {
            group_value(files, value)
        } else {
            value
        }
    };
    let keyed = |file: usize| {
        (
            file,
            Vec::from_iter((0..orders.len()).map(|order| sorted_by(order, file).sort_key())),
        )
    };
    let mut passing: Vec<(usize, Vec<SortKey>)> = (0..files.count())
        .filter(|&file| filter.passes(evaluator, file))
        .map(keyed)
        .collect();
    passing.sort_by(|(_, ours), (_, theirs)| {
        let mut each = orders
            .iter()
            .zip(ours.iter().zip(theirs))
            .map(|(order, (a, b))| a.compare(b, order.is_descending));
        each.find(|order| order.is_ne())
            .unwrap_or(std::cmp::Ordering::Equal)
    });
    let mut table = Table {
        uses_this: filter.steps().iter().any(|step| step.text.contains("this")),
        ..Table::default()
    };
    if let Some(limit) = written(&view["limit"])
        .parse()
        .ok()
        .filter(|limit| (1..passing.len()).contains(limit))
    {
        table.notices.push(format!(
            "The view's limit keeps {limit} of {} files.",
            passing.len()
        ));
        passing.truncate(limit);
    }

    let summed = |rows: &[(usize, Vec<SortKey>)]| {
        let rows = Vec::from_iter(rows.iter().map(|(file, _)| *file));
        let entry = |summary: &Summary| {
            Ok((
                display_name(base, &summary.column.text),
                summary.value(evaluator, &rows)?,
            ))
        };
        summaries
            .iter()
            .map(entry)
            .collect::<Result<Map<_, _>, String>>()
    };
    table.summaries = summed(&passing)?;
    for rows in passing
        .chunk_by(|(_, a), (_, b)| a[0].compare(&b[0], false).is_eq())
        .filter(|_| is_grouped)
    {
        let mut group = json!({"value": sorted_by(0, rows[0].0).to_json(), "count": rows.len()});
        if !summaries.is_empty() {
            group["summaries"] = summed(rows)?.into();
        }
        table.groups.push(group);
    }
    let cells = |file: usize| {
        columns
            .iter()
            .map(|column| column.value(evaluator, file).unwrap_or_default().to_json())
            .collect()
    };
    table.rows = passing
        .iter()
        .map(|(file, _)| (files.path(*file).to_owned(), cells(*file)))
        .collect();
    let cells = columns
        .iter()
        .chain(orders.iter().map(|order| &order.step))
        .map(|step| (step, "have no value for it"));
    for (step, outcome) in filter
        .steps()
        .into_iter()
        .map(|step| (step, "do not pass it"))
        .chain(cells)
    {
        table.notices.extend(
            step.report(outcome)?
                .filter(|notice| !table.notices.contains(notice)),
        );
    }
    table.columns = columns
        .iter()
        .map(|column| display_name(base, &column.text))
        .collect();
    table.properties = columns.into_iter().map(|column| column.text).collect();
    Ok(table)
}
