//! What every plugin must do, whatever it is for.

use super::{
    edge_cases,
    harness::{Harness, TestHost},
    portable,
    report::{Report, grouped},
    run::is_crash,
    source,
};
use crate::{
    config::Entry,
    invoke::{Caller, Failure, Reply},
    json::Schema,
    registry::Plugin,
    scope::Roots,
    text::clip,
    wit::Error,
};
use anyhow::Result;
use serde_json::{Value, json};
use std::time::Duration;

const RESOURCES_READ: usize = 200;
const CALLS_A_TOOL: usize = 100;
/// An odd argument may ask for endless work, which is no fault.
const TIME_A_CALL: Duration = Duration::from_secs(5);

pub async fn check(harness: &Harness<'_>, report: &mut Report) -> Result<()> {
    let host = harness.host(offline).await?;
    let (exports, caller) = (&host.plugin.code.exports, Caller::local(Roots::Any));
    // It would not have loaded otherwise.
    report.check("the manifest, names and schemas are valid", vec![]);
    if exports.tools {
        report.check("the schemas are portable", unportable(&harness.preview));
    }
    if host.plugin.has_resources() {
        resources(&host, &caller, report).await;
    }
    if host.plugin.is_source() {
        note_source(&host, &caller, report).await;
    }
    for prompt in &host.plugin.listings.prompts {
        self::prompt(&host, &caller, prompt, report).await;
    }
    source::check(&host, report).await?;
    drop(host);
    if harness.preview.code.exports.table_source {
        super::tables::check(&harness.host(offline).await?, report).await?;
    }

    let hurried = |entry: &mut Entry| {
        offline(entry);
        entry.limits.max_time = entry.limits.max_time.min(TIME_A_CALL);
    };
    let host = harness.host(hurried).await?;
    for tool in &host.plugin.listings.tools {
        let name = format!("the tool {} survives odd arguments", tool.name());
        let faults = odd_calls(&host, &caller, tool.name(), &tool.shape).await;
        report.check(&name, faults.into_iter().collect());
    }
    Ok(())
}

/// Made-up requests must never reach a real service.
fn offline(entry: &mut Entry) {
    entry.grants.origins.values_mut().for_each(Vec::clear);
}

fn unportable(plugin: &Plugin) -> Vec<String> {
    let mut faults = vec![];
    for tool in &plugin.listings.tools {
        for key in ["inputSchema", "outputSchema"] {
            let found = portable::faults(&tool.shape[key]).into_iter();
            faults.extend(found.map(|why| format!("the {key} of {} {why}.", tool.name())));
        }
    }
    faults
}

/// Whether a request failed only for want of a grant, or of a client that answers questions.
fn is_out_of_reach(failure: &Failure) -> bool {
    matches!(
        failure,
        Failure::Lacks(..) | Failure::Error(Error::Denied(_))
    )
}

/// The first resources that the plugin lists.
async fn listed(host: &TestHost) -> Result<Vec<String>, String> {
    // The host leaves a failing plugin out of the list, and says so only in a notice.
    let (sender, mut notices) = tokio::sync::mpsc::channel(4096);
    let caller = Caller {
        notices: Some(sender),
        ..Caller::local(Roots::Any)
    };
    let (mut uris, mut cursor) = (vec![], None::<String>);
    for _ in 0..RESOURCES_READ {
        let page = host.dispatcher.list_resources(&caller, cursor.as_deref());
        let page = page.await.map_err(Failure::into_text)?;
        while let Ok(notice) = notices.try_recv() {
            if let crate::messages::Notice::Log { message, .. } = notice
                && message.starts_with("its resources are left out")
            {
                return Err(message);
            }
        }
        let items = page["resources"].as_array().into_iter().flatten();
        uris.extend(items.filter_map(|item| item["uri"].as_str().map(String::from)));
        cursor = page["nextCursor"].as_str().map(String::from);
        if cursor.is_none() || uris.len() >= RESOURCES_READ {
            uris.truncate(RESOURCES_READ);
            return Ok(uris);
        }
    }
    Err("the list's pages never end".into())
}

async fn unreadable(
    host: &TestHost,
    caller: &Caller,
    uris: &[String],
    report: &mut Report,
) -> Vec<String> {
    let (mut faults, mut skipped) = (vec![], vec![]);
    for uri in uris {
        if let Err(failure) = host.dispatcher.read_resource(caller, uri).await {
            let list = if is_out_of_reach(&failure) {
                &mut skipped
            } else {
                &mut faults
            };
            list.push((uri.clone(), failure.into_text()));
        }
    }
    for why in grouped(skipped) {
        report.skip("a resource reads", why);
    }
    grouped(faults)
}

async fn resources(host: &TestHost, caller: &Caller, report: &mut Report) {
    let (count, faults) = match listed(host).await {
        Ok(uris) => (uris.len(), unreadable(host, caller, &uris, report).await),
        Err(why) => (0, vec![why]),
    };
    report.check(&format!("listed resources read ({count})"), faults);

    let mut crashes = vec![];
    for prefix in &host.plugin.uri_prefixes {
        for rest in ["", "no-such-thing", "../%ff%?=한"] {
            let uri = format!("{prefix}{rest}");
            let reply = host.dispatcher.read_resource(caller, &uri).await;
            crashes.extend(crash(host, reply).map(|why| format!("{uri}: {why}")));
        }
    }
    crashes.truncate(1);
    report.check("reading survives odd URIs", crashes);
}

async fn note_source(host: &TestHost, caller: &Caller, report: &mut Report) {
    let name = "the note source searches, and its hits read";
    let search = |query| host.dispatcher.search_source(caller, &host.plugin, query);
    let mut faults = match search("").await {
        Ok(found) => {
            let hits = found["hits"].as_array().into_iter().flatten();
            let uris = hits.filter_map(|hit| hit["uri"].as_str().map(String::from));
            unreadable(host, caller, &uris.collect::<Vec<_>>(), report).await
        }
        Err(failure) if is_out_of_reach(&failure) => return report.skip(name, failure.into_text()),
        Err(failure) => vec![failure.into_text()],
    };
    faults.extend(crash(host, search("\"한 (a* -").await));
    report.check(name, faults);
}

async fn prompt(host: &TestHost, caller: &Caller, prompt: &Value, report: &mut Report) {
    let name = prompt["name"].as_str().unwrap_or_default();
    let filled = |value: &str, all: bool| -> Value {
        let declared = prompt["arguments"].as_array().into_iter().flatten();
        declared
            .filter(|argument| all || argument["required"] == true)
            .filter_map(|argument| Some((argument["name"].as_str()?, value)))
            .collect()
    };
    let check = format!("the prompt {name} renders");
    for arguments in ["", "-1", "é한😀\"\n"].map(|value| filled(value, true)) {
        let reply = host.dispatcher.get_prompt(caller, name, &arguments).await;
        if let Some(why) = crash(host, reply) {
            return report.check(&check, vec![format!("with {arguments}: {why}")]);
        }
    }
    let arguments = filled("1", false);
    let refused_a_guess = |failure: &Failure| {
        let refused = matches!(
            failure,
            Failure::Error(Error::InvalidArgument(_) | Error::NotFound(_))
        );
        refused && arguments != json!({})
    };
    match host.dispatcher.get_prompt(caller, name, &arguments).await {
        Ok(result) if result["messages"] == json!([]) => {
            report.check(&check, vec!["it has no messages".into()]);
        }
        Ok(_) => report.check(&check, vec![]),
        Err(failure) if is_out_of_reach(&failure) || refused_a_guess(&failure) => {
            report.skip(&check, format!("with {arguments}: {}", failure.into_text()));
        }
        Err(failure) => report.check(&check, vec![failure.into_text()]),
    }
}

/// The first call that crashes, or whose result is malformed or breaks the tool's own schema.
async fn odd_calls(host: &TestHost, caller: &Caller, name: &str, tool: &Value) -> Option<String> {
    let promised = Schema::new(&tool["outputSchema"]).ok();
    let malformed = format!("{}: the plugin's answer ", host.plugin.name());
    let calls = edge_cases::arguments(&tool["inputSchema"]);
    for arguments in calls.into_iter().take(CALLS_A_TOOL) {
        let shown = clip(&arguments.to_string(), 200).into_owned();
        let fault = match host.dispatcher.call_tool(caller, name, arguments).await {
            Ok(result) if result["isError"] == true => None,
            Ok(result) => (promised.as_ref())
                .and_then(|schema| schema.check(&result["structuredContent"], "field").err())
                .map(|why| format!("the result does not fit the output schema. {why}")),
            Err(failure) => match failure.into_text() {
                why if why.contains("stopped at its time limit") => return None,
                why => (is_crash(host, &why) || why.starts_with(&malformed)).then_some(why),
            },
        };
        if let Some(why) = fault {
            return Some(format!("with {shown}: {why}"));
        }
    }
    None
}

fn crash(host: &TestHost, reply: Reply) -> Option<String> {
    let error = reply.err().map(Failure::into_text);
    error.filter(|why| is_crash(host, why))
}
