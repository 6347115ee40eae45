//! Progress, log messages and cancellation.

use super::*;

const PROGRESS: &str = "notifications/progress";
const LOG: &str = "notifications/message";

#[test]
fn progress_is_sent_only_for_a_token_and_only_grows() {
    everywhere(&world(&probe()), &[], |client| {
        let mut request = call("progress", json!({"values": [1, 2, 2, 1, 3], "total": 3}));
        client.request("tools/call", request.clone()).unwrap();
        assert_eq!(heard(client, PROGRESS), [] as [Value; 0]);
        request["_meta"] = json!({"progressToken": "mine"});
        client.request("tools/call", request).unwrap();
        let step = |done: f64| json!({"progressToken": "mine", "progress": done, "total": 3.0, "message": "working"});
        assert_eq!(heard(client, PROGRESS), [1.0, 2.0, 3.0].map(step));
    });
}

#[test]
fn logs_come_from_the_chosen_level_up_under_the_plugins_name() {
    everywhere(&world(&probe()), &[], |client| {
        for (least, below) in [("error", "warning"), ("info", "debug")] {
            if !client.is_stateless() {
                let chosen = client.request("logging/setLevel", json!({"level": least}));
                chosen.unwrap();
            }
            for level in [below, least] {
                let mut request = call("log", json!({"message": "hello", "level": level}));
                if client.is_stateless() {
                    request["_meta"] = json!({"io.modelcontextprotocol/logLevel": least});
                }
                client.request("tools/call", request).unwrap();
            }
            let expected = json!({"level": least, "logger": "probe", "data": "hello"});
            assert_eq!(heard(client, LOG), [expected]);
        }
        if client.is_stateless() {
            client.ok("log", json!({"message": "unasked", "level": "emergency"}));
            assert_eq!(heard(client, LOG), [] as [Value; 0]);
        }
    });
}

#[test]
fn cancelling_stops_the_plugin() {
    // The next call gets the plugin's one turn only once the endless call has stopped.
    let world = world(&(probe() + "limits.concurrent_calls = 1\n"));
    everywhere(&world, &[], |client| {
        let id = spin(client, None);
        client.notify("notifications/cancelled", json!({"requestId": id}));
        assert_eq!(client.ok("ping", json!({})), "pong");
    });
}

#[test]
fn cancelling_withdraws_the_open_question() {
    let world = world(&probe());
    let mut client = world.serve_to(Profile::default().declaring("elicitation"), &[]);
    let id = client.send_call("ask", asking("elicitation"));
    while client.asked.is_empty() {
        client.receive();
    }
    client.notify("notifications/cancelled", json!({"requestId": id}));
    let withdrawn = client.notification("notifications/cancelled");
    assert_eq!(withdrawn["requestId"], client.asked[0]["id"]);
}
