//! The host's `describe_tables` and `query_tables`.

use super::Dispatcher;
use crate::{
    capability::{Call, Run, sqlite::Connection},
    index_status::reporting_progress,
    invoke::{Caller, Failure, Reply},
    json,
    messages::Notice,
    registry::View,
    scope::Scope,
    sources::blocking,
    tables::{self, Catalog},
    text::{self, shared::rows},
    wit::Error,
};
use futures::future::join_all;
use serde_json::{Value, json};
use std::sync::Arc;
use tokio::time::timeout;

const SAMPLE_ROWS: usize = 200;
const MOST_VALUES: usize = 3;
const MOST_FILES: usize = 60;
const LONGEST_VALUE: usize = 60;

/// Stops a query when nobody waits for it any more.
struct Running(Arc<Run>);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.stop();
    }
}

impl Dispatcher {
    pub(super) async fn answer_from_tables(
        &self,
        view: &View<'_>,
        caller: &Caller,
        tool: &str,
        arguments: &Value,
    ) -> Reply {
        let catalog = Arc::new(self.catalog(view, caller, tool).await?);
        let (limits, _permit) = (self.registry.limits(), self.reads.acquire().await);
        let call = Call::unprompted(
            Scope::for_listing(Arc::default(), true),
            &limits,
            &self.registry.runtime.services,
        );
        let (_running, arguments) = (Running(call.run.clone()), arguments.clone());
        let answer = blocking(move || {
            let mut connection = Connection::of_tables(catalog.clone())?.limited_for(&call)?;
            match arguments["sql"].as_str() {
                Some(sql) => query(&mut connection, &catalog, sql, &arguments, &call),
                None => describe(&mut connection, &catalog, &arguments, &call),
            }
        });
        let late = |_| {
            Error::TooLarge(format!(
                "the query was stopped after {:?} (limits.time)",
                limits.time
            ))
        };
        let mut reply = timeout(limits.time, answer).await.map_err(late)??;
        view.plugins()
            .for_each(|plugin| json::each_text(&mut reply, &|text| plugin.effective.redact(text)));
        Ok(reply)
    }

    /// The tables that a caller may read, once they have every change so far.
    async fn catalog(
        &self,
        view: &View<'_>,
        caller: &Caller,
        tool: &str,
    ) -> Result<Catalog, Failure> {
        let plugins = Vec::from_iter(
            view.plugins()
                .filter(|plugin| plugin.code.exports.table_source),
        );
        if plugins
            .iter()
            .any(|plugin| plugin.awaits_roots(&caller.roots))
        {
            return Err(Failure::NeedsRoots);
        }
        let updates = join_all(plugins.iter().map(async |plugin| {
            let record = self.invoker.audit.begin(
                caller,
                plugin.name(),
                ("tools/call", tool),
                &Arc::default(),
            );
            let mut tables = self
                .sources
                .tables(
                    (*plugin).clone(),
                    view.rights.reach(plugin.name(), &caller.roots),
                )
                .await;
            if let Some(mut record) = record {
                record.outcome = tables.as_mut().err().map_or("ok", |error| error.parts().0);
            }
            tables.map_err(|error| plugin.with_plugin_name(error))
        }));
        let mut done = 0.0;
        let report = || {
            done += 1.0;
            let progress = Notice::Progress {
                done,
                total: None,
                message: Some("Reading the tables".into()),
            };
            caller
                .notices
                .as_ref()
                .map(|notices| notices.try_send(progress));
        };
        let updates = reporting_progress(updates, report).await;
        let (mut contents, mut errors) = (vec![], vec![]);
        updates.into_iter().for_each(|update| {
            update.map_or_else(|error| errors.push(error), |own| contents.push(own))
        });
        if contents.is_empty() && !errors.is_empty() {
            return Err(errors.remove(0).into());
        }
        let mut catalog = Catalog::new(contents);
        let failures = errors
            .into_iter()
            .filter(|error| !matches!(error, Error::Denied(_)));
        catalog
            .problems
            .extend(failures.map(|error| format!("Its tables are missing. {}", error.into_text())));
        Ok(catalog)
    }
}

fn query(
    connection: &mut Connection,
    catalog: &Catalog,
    sql: &str,
    arguments: &Value,
    call: &Call,
) -> Result<Value, Error> {
    let max_bytes = arguments["max_bytes"]
        .as_u64()
        .map_or(rows::REPLY_BYTES, |bytes| bytes as usize);
    let table = connection
        .query(sql, &[], rows::most_rows(max_bytes), call)
        .map_err(|error| match error {
            Error::InvalidArgument(why) => Error::InvalidArgument(
                format!(
                    "{why}. See the names with describe_tables. {}",
                    catalog.problems.join(" ")
                )
                .trim_end()
                .into(),
            ),
            error => error,
        })?;
    let found = table.rows.into_iter().map(Value::from_iter);
    Ok(rows::reply(
        table.columns,
        (found, table.truncated),
        &connection.notices(),
        max_bytes,
    ))
}

/// A list leaves the details of a folder's files to that folder's table.
fn describe(
    connection: &mut Connection,
    catalog: &Catalog,
    arguments: &Value,
    call: &Call,
) -> Result<Value, Error> {
    let offset = arguments["offset"].as_u64().unwrap_or(0) as usize;
    let views = match arguments["table"]
        .as_str()
        .filter(|name| !name.trim().is_empty())
    {
        Some(name) => vec![catalog.find(name.trim().trim_matches('"')).ok_or_else(|| {
            let hint = text::suggest(name, catalog.views.iter().map(|view| view.name.as_str()));
            Error::NotFound(format!(
                "There is no table `{}`.{hint}",
                text::clip(name, 200)
            ))
        })?],
        None => Vec::from_iter(&catalog.views),
    };
    let (mut described, mut size) = (vec![], 0);
    for view in views.iter().skip(offset) {
        let is_member = |folder: &&&tables::View| {
            folder.source == view.source
                && folder.files.contains(&view.origin)
                && folder.columns.len() == view.columns.len() + 1
        };
        let own = match views.iter().find(is_member) {
            Some(folder) => {
                json!({"name": view.name, "origin": view.origin, "rows": view.rows, "part_of": folder.name})
            }
            None => description(connection, view, call)?,
        };
        size += json::size(&own);
        if size > rows::REPLY_BYTES && !described.is_empty() {
            break;
        }
        described.push(own);
    }
    let next = offset + described.len();
    let mut reply = json!({"tables": described, "total": views.len()});
    if next < views.len() {
        reply["next_offset"] = next.into();
    }
    if !catalog.problems.is_empty() {
        reply["notice"] = catalog.problems.join(" ").into();
    }
    Ok(reply)
}

fn description(
    connection: &mut Connection,
    view: &tables::View,
    call: &Call,
) -> Result<Value, Error> {
    let sample = connection
        .query(&view.sample(SAMPLE_ROWS), &[], u32::MAX, call)?
        .rows;
    let column = |(index, column): (usize, &tables::Column)| {
        let mut values = vec![];
        for value in sample
            .iter()
            .map(|row| Value::from(row[index].clone()))
            .filter(|value| !value.is_null())
        {
            let value = value
                .as_str()
                .map_or(value.clone(), |own| text::clip(own, LONGEST_VALUE).into());
            if values.len() < MOST_VALUES && !values.contains(&value) {
                values.push(value);
            }
        }
        without_nulls(
            json!({"name": column.name, "type": column.kind, "unit": column.unit, "values": values, "notice": column.notice}),
        )
    };
    let notes = Vec::from_iter(view.all_notes());
    Ok(without_nulls(json!({
        "name": view.name, "source": view.source, "origin": view.origin, "place": view.place,
        "files": Some(&view.files[..view.files.len().min(MOST_FILES)]).filter(|files| !files.is_empty()),
        "rows": view.rows, "columns": Value::from_iter(view.columns.iter().enumerate().map(column)),
        "notes": Some(notes).filter(|notes| !notes.is_empty()),
    })))
}

fn without_nulls(mut object: Value) -> Value {
    object
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}
