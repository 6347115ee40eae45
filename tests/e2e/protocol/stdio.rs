//! Standard input and output, of whatever kind a client hands over.

use super::{web::stateless, *};
use crate::support::{STATELESS, assert_has, eventually};
use std::{
    fs::File,
    io::{Read, Write},
    process::{Child, Stdio},
};

fn exits_cleanly(child: &mut Child) {
    eventually("the server exits", || child.try_wait().unwrap().is_some());
    assert!(child.wait().unwrap().success());
}

fn hang_up(client: &mut Client) {
    client.wire.send = Box::new(|_| {});
    exits_cleanly(&mut client.server().child);
}

#[test]
fn the_end_of_input_ends_the_server_whatever_is_open() {
    let world = world(&probe());
    for version in ERAS {
        let mut client = world.serve_to(Profile::of(version).declaring("elicitation"), &[]);
        client.subscribe(&["probe://greeting"]);
        client.send_call("ask", asking("elicitation"));
        spin(&mut client, None);
        hang_up(&mut client);
    }
}

#[test]
fn an_open_listen_is_answered_at_the_end_of_input() {
    let world = world(&probe());
    let mut client = world.serve_to(Profile::of(STATELESS), &[]);
    let id = client.send("subscriptions/listen", web::listen()["params"].take());
    client.notification("notifications/subscriptions/acknowledged");
    hang_up(&mut client);
    assert_eq!(client.wait(&id).unwrap()["resultType"], "complete");
}

#[test]
fn pipes_socket_pairs_and_files_all_carry_the_last_answer() {
    let world = world(&probe());
    // The last line has no line break.
    let request = stateless("tools/call", call("ping", json!({}))).to_string();
    let serve = |input: Stdio, output: Stdio| {
        let mut command = world.command(&["serve"]);
        command.stdin(input).stdout(output).spawn().unwrap()
    };
    let check = |child: &mut Child, output: &mut dyn Read| {
        exits_cleanly(child);
        let answer: Value = serde_json::from_reader(output).unwrap();
        assert_eq!(answer["result"]["content"][0]["text"], "pong");
    };
    // A request that waits for the compiler is not what this is about.
    world.ok(&["list"]);

    let mut child = serve(Stdio::piped(), Stdio::piped());
    write!(child.stdin.take().unwrap(), "{request}").unwrap();
    let mut output = child.stdout.take().unwrap();
    check(&mut child, &mut output);

    #[cfg(unix)]
    {
        use std::{
            net::Shutdown,
            os::{fd::OwnedFd, unix::net::UnixStream},
        };
        let pair = || UnixStream::pair().unwrap();
        let ((mut input, far_input), (mut output, far_output)) = (pair(), pair());
        let [far_input, far_output] = [far_input, far_output].map(OwnedFd::from);
        let mut child = serve(far_input.into(), far_output.into());
        write!(input, "{request}").unwrap();
        input.shutdown(Shutdown::Write).unwrap();
        check(&mut child, &mut output);
    }

    world.write("input", &request);
    let open = |name| File::open(world.path(name)).unwrap();
    let output = File::create(world.path("output")).unwrap();
    let mut child = serve(open("input").into(), output.into());
    check(&mut child, &mut open("output"));

    exits_cleanly(&mut serve(Stdio::null(), Stdio::null()));
}

#[test]
fn a_bad_line_gets_an_error_and_the_connection_goes_on() {
    let world = world(&format!("limits.message_size = \"4KiB\"\n{}", probe()));
    let mut client = world.serve(&[]);
    let request = |params: String| {
        format!(r#"{{"jsonrpc":"2.0","id":"x","method":"tools/call","params":{params}}}"#)
    };
    let (large, deep) = ("a".repeat(100_000), "[".repeat(80) + &"]".repeat(80));
    for (line, id, code, part) in [
        ("{oops".into(), json!(null), -32700, "not JSON"),
        ("[]".into(), json!(null), -32600, "Batches"),
        (r#"{"id":1,"result":{}}"#.into(), json!(null), -32600, "2.0"),
        (request("[]".into()), json!("x"), -32600, "2.0"),
        (
            request(format!("{large:?}")),
            json!("x"),
            -32600,
            "message_size",
        ),
        (request(deep), json!("x"), -32600, "json_depth"),
    ] {
        (client.wire.send)(&line);
        let error = client.wait(&id).unwrap_err();
        assert_eq!(error["code"], code);
        assert_has(error["message"].as_str().unwrap(), part);
        assert_eq!(client.ok("ping", json!({})), "pong");
    }
}

#[test]
fn arguments_may_be_null_or_sent_as_text() {
    everywhere(&world(&probe()), &[], |client| {
        assert_eq!(client.ok("ping", json!(null)), "pong");
        assert_eq!(client.ok("progress", json!(r#"{"values": "[1]"}"#)), "done");
    });
}

#[test]
fn calls_wait_while_the_client_does_not_read_and_are_all_answered_when_it_does() {
    use std::io::{BufRead, BufReader, Write};
    const READS: usize = 120;
    let world = world("audit_log = 'audit.log'");
    world.write("data/big.md", "otter ".repeat(100_000));
    let mut server = crate::support::Server::start(world.command(&["serve", "--notes", "data"]));
    let mut input = server.child.stdin.take().unwrap();
    for id in 0..READS {
        let mut request = super::web::stateless("resources/read", json!({"uri": "note://big"}));
        request["id"] = id.into();
        writeln!(input, "{request}").unwrap();
    }
    let ended = || {
        std::fs::read_to_string(world.path("audit.log"))
            .unwrap_or_default()
            .matches("resources/read")
            .count()
    };
    let mut before = 0;
    crate::support::eventually("the calls come to rest", || {
        std::thread::sleep(std::time::Duration::from_secs(2));
        std::mem::replace(&mut before, ended()) == before && before > 25
    });
    assert!(before < READS, "all were run");
    let answers = BufReader::new(server.child.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    assert_eq!(
        answers
            .filter(|line| line.contains("otter otter"))
            .take(READS)
            .count(),
        READS
    );
}
