//! Subscriptions and list-changed notifications.

use super::*;
use crate::support::STATELESS;

const UPDATED: &str = "notifications/resources/updated";

#[test]
fn only_subscribed_resources_are_reported() {
    let world = world(&probe_with_data());
    let turn = std::cell::Cell::new(0);
    everywhere(&world, &[], |client| {
        let name = format!("{}.txt", turn.replace(turn.get() + 1));
        let uri = format!("probe://file/{name}");
        let dropped = json!({"uri": "probe://file/a.txt"});
        if !client.is_stateless() {
            for method in ["resources/subscribe", "resources/unsubscribe"] {
                client.request(method, dropped.clone()).unwrap();
            }
        }
        client.subscribe(&[&uri]);
        world.write("data/a.txt", &name);
        for text in ["made", "changed"] {
            world.write(&format!("data/{name}"), text);
            assert_eq!(client.notification(UPDATED)["uri"], uri);
        }
    });
}

#[test]
fn a_plugin_says_which_list_changed() {
    everywhere(&world(&probe()), &[], |client| {
        client.subscribe(&[]);
        for kind in ["tools", "prompts", "resources"] {
            client.ok("list_changed", json!({"kind": kind}));
            client.notification(&format!("notifications/{kind}/list_changed"));
            assert_eq!(client.notifications, [] as [Value; 0]);
        }
    });
}

#[test]
fn a_listener_hears_only_the_kinds_that_it_declared() {
    let world = world(&probe());
    let (site, profile) = (Site::start(&world), Profile::of(STATELESS));
    for mut client in [world.serve_to(profile.clone(), &[]), site.client(profile)] {
        let wanted = json!({"notifications": {"promptsListChanged": true}});
        let id = client.send("subscriptions/listen", wanted.clone());
        let acknowledged = client.notification("notifications/subscriptions/acknowledged");
        assert_eq!(acknowledged["notifications"], wanted["notifications"]);
        for kind in ["tools", "resources", "prompts"] {
            client.ok("list_changed", json!({"kind": kind}));
        }
        let change = client.notification("notifications/prompts/list_changed");
        assert_eq!(
            change["_meta"]["io.modelcontextprotocol/subscriptionId"],
            id
        );
        assert_eq!(client.notifications, [] as [Value; 0]);
    }
}

#[test]
fn a_change_to_the_sales_database_updates_its_resources() {
    const CUSTOMER: &str = "resource://customer/42";
    for journal in ["DELETE", "WAL"] {
        let world = world("[plugins.sales]\ndatabases.sales.path = \"sales.db\"\n");
        world.database("sales.db", include_str!("../../../plugins/dist/sales.sql"));
        let writer = rusqlite::Connection::open(world.path("sales.db")).unwrap();
        writer.pragma_update(None, "journal_mode", journal).unwrap();
        everywhere(&world, &[], |client| {
            client.subscribe(&[CUSTOMER]);
            let rename = "UPDATE customers SET name = name || '+' WHERE id = 42 RETURNING name";
            let name: String = writer.query_one(rename, [], |row| row.get(0)).unwrap();
            assert_eq!(client.notification(UPDATED)["uri"], CUSTOMER);
            assert!(client.read(CUSTOMER).unwrap().contains(&name));
        });
    }
}
