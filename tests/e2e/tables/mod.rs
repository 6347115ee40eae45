//! `describe_tables` and `query_tables`, and the sales plugin on spreadsheets.

mod sales;
mod saving;
mod serving;

use crate::documents::{FLAGS, world_with};
use crate::support::*;
use serde_json::{Value, json};

#[track_caller]
fn query(client: &mut Client, sql: &str) -> Value {
    client.ok("query_tables", json!({"sql": sql}))
}

#[track_caller]
fn rows(client: &mut Client, sql: &str) -> Value {
    query(client, sql)["rows"].take()
}

#[track_caller]
fn described(client: &mut Client, table: &str) -> Value {
    client.ok("describe_tables", json!({"table": table}))["tables"][0].take()
}

fn names(client: &mut Client) -> Vec<String> {
    let mut names = column(&client.ok("describe_tables", json!({}))["tables"], "name");
    names.sort();
    names
}

/// A server on a folder of these files.
fn serving<B: AsRef<[u8]>>(files: &[(&str, B)]) -> (World, Client) {
    let world = world_with(&[]);
    for (name, bytes) in files {
        world.write(&format!("docs/{name}"), bytes);
    }
    let client = world.serve(&FLAGS);
    (world, client)
}

fn cp949(text: &str) -> Vec<u8> {
    encoding_rs::EUC_KR.encode(text).0.into()
}
