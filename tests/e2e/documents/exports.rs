//! Mail, chats and what services export.

use super::{built::zip, *};
use base64::prelude::*;

fn serving(files: &[(&str, Vec<u8>)]) -> (World, Client) {
    let world = world_with(&[]);
    for (name, bytes) in files {
        world.write(&format!("docs/{name}"), bytes);
    }
    let client = world.serve(&FLAGS);
    (world, client)
}

/// The text of the only hit.
#[track_caller]
fn read_hit(client: &mut Client, query: &str) -> String {
    let (id, _) = only_hit(client, query);
    fetch(client, json!({"id": id}))
}

fn mail(subject: &str, body: &str) -> String {
    format!(
        "From: Ana <ana@example.com>\nTo: bo@example.com\nSubject: {subject}\nDate: Mon, 4 Mar 2030 12:00:00 +0000\n\
         Message-ID: <{}@example.com>\nContent-Type: text/plain; charset=utf-8\n\n{body}\n",
        subject.replace(' ', ".")
    )
}

fn mbox(messages: &[String]) -> Vec<u8> {
    String::from_iter(
        messages
            .iter()
            .map(|one| format!("From - Mon Mar  4 12:00:00 2030\n{one}\n")),
    )
    .into()
}

#[test]
fn a_message_reads_the_same_from_a_file_a_mailbox_a_maildir_and_an_archive() {
    let message = |word| {
        mail(
            "Tide tables",
            &format!("The {word} sailed.\n\nFrom here on, calm."),
        )
    };
    let (_world, mut client) = serving(&[
        ("a.eml", message("ketch").replace('\n', "\r\n").into()),
        (
            "Mail/Inbox",
            mbox(&[
                mail("Other", "a"),
                message("sloop").replace("\nFrom here", "\n>From here"),
            ]),
        ),
        ("box/cur/1900000000.M1.host,S=9", message("yawl").into()),
        (
            "takeout.zip",
            zip(&[("Takeout/Mail/All mail.mbox", mbox(&[message("brig")]))]),
        ),
    ]);
    for word in ["ketch", "sloop", "yawl", "brig"] {
        let text = read_hit(
            &mut client,
            &format!("{word} [from:ana] [to:bo] [thread:Tide.tables]"),
        );
        assert_in_order(&text, &["Subject: Tide tables", "sailed.\n\nFrom here on"]);
    }
    let dated = |since| {
        client.ok(
            "search",
            json!({"query": "sailed", "since": since, "until": "2030-12-31"}),
        )["hits"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(["2030-03-01", "2030-03-09"].map(dated), [4, 0]);
}

#[test]
fn attachments_are_read_and_old_korean_mail_is_decoded() {
    let head = "From: a@example.com\nDate: Mon, 4 Mar 2030 12:00:00 +0000\n";
    let with_file = format!(
        "{head}Subject: Terms\nContent-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/html\n\n<p>See <b>this</b></p>\n--b\n\
         Content-Type: application/octet-stream; name=marks.docx\nContent-Transfer-Encoding: base64\n\n{}\n--b--\n",
        BASE64_STANDARD.encode(file("marks.docx"))
    );
    let old = format!(
        "{head}Subject: 방파제 공사\nContent-Type: text/plain; charset=ks_c_5601-1987\n\n준설은 다음 주에 시작합니다.\n"
    );
    let (_world, mut client) = serving(&[
        ("a.eml", with_file.into()),
        ("b.eml", encoding_rs::EUC_KR.encode(&old).0.into()),
    ]);
    assert_eq!(only_hit(&mut client, "rent").1, "attachment marks.docx");
    assert_in_order(&read_hit(&mut client, "rent"), &["See this", "~~120~~ 90"]);
    assert_in_order(
        &read_hit(&mut client, "준설"),
        &["방파제 공사", "다음 주에"],
    );
}

#[test]
fn what_a_reply_quotes_ranks_below_the_message_that_said_it() {
    let fact = "The dredger arrives on Friday at the north quay.";
    let first = mail(
        "Plans",
        &format!(
            "{fact} We should tell the pilots, the customs office and the yacht club well before then."
        ),
    );
    let reply = mail("Re Plans", &format!("Good.\n\nAna wrote:\n> {fact}"));
    let deleted = format!("X-Mozilla-Status: 0009\n{}", mail("Gone", fact));
    let (_world, mut client) = serving(&[("a.mbox", mbox(&[reply, first, deleted]))]);
    let hits = client.ok("search", json!({"query": "dredger north quay"}))["hits"].take();
    assert_eq!(column(&hits, "title"), ["Plans", "Re Plans"]);
    assert_eq!(hits[1]["place"], "quoted text");
}

#[test]
fn gmails_labels_are_tags_in_any_language_and_its_chats_have_their_dates() {
    let encoded = BASE64_STANDARD.encode("받은편지함,\"Trips, 2030\"");
    let labelled = format!(
        "X-Gmail-Labels: =?UTF-8?B?{encoded}?=\n{}",
        mail("Ferry", "a")
    );
    let chat = |day| {
        format!(
            "From 1@xxx Mon Mar {day} 12:00:00 +0000 2030\nX-GM-THRID: {day}\nFrom: ana@example.com\n\nokay\n\n"
        )
    };
    let (_world, mut client) = serving(&[
        ("a.mbox", mbox(&[labelled])),
        (
            "b.mbox",
            (chat(11) + &chat(18).replace("+0000 2030", "2030 +0100")).into(),
        ),
    ]);
    only_hit(&mut client, "tag:받은편지함 tag:Trips-2030");
    let chats = client.ok("search", json!({"query": "okay", "sort": "date"}));
    assert_eq!(column(&chats["hits"], "date"), ["2030-03-11", "2030-03-18"]);
}

#[test]
fn a_messages_time_keeps_a_zone_that_is_given_by_name() {
    let dated = |word, zone| mail("Ferry", word).replace("+0000", zone);
    let messages = [
        dated("ibex", "KST"),
        dated("lemur", "EST"),
        dated("okapi", "+0200 (CEST)"),
        dated("tapir", "+0100 CET"),
        dated("heron", "GMT+0900"),
        dated("egret", "UTC+9"),
        dated("stork", "GMT-3:30"),
        mail("Ferry", "crane").replace(
            "Mon, 4 Mar 2030 12:00:00 +0000",
            "Mon Mar  4 12:00:00 KST 2030",
        ),
    ];
    let undated = "From ana Mon Mar  4 12:00:00 JST 2030\nFrom: ana@example.com\n\nquokka\n\n";
    let (_world, mut client) = serving(&[("a.mbox", mbox(&messages)), ("b.mbox", undated.into())]);
    for (word, offset) in [
        ("ibex", "+09:00"),
        ("lemur", "-05:00"),
        ("okapi", "+02:00"),
        ("tapir", "+01:00"),
        ("heron", "+09:00"),
        ("egret", "+09:00"),
        ("stork", "-03:30"),
        ("crane", "+09:00"),
        ("quokka", "+09:00"),
    ] {
        let date = format!("Date: 2030-03-04T12:00:00{offset}");
        assert_has(&read_hit(&mut client, word), &date);
    }
}

#[test]
fn thunderbirds_exports_keep_their_messages_apart_and_leave_out_deleted_ones() {
    let repeated = |subject| {
        format!(
            ">From - Mon Mar 04 2030 12:00:00\n{}",
            mail(subject, "tide")
        )
    };
    let deleted = format!("X-Mozilla-Status2: 00200000\n{}", mail("Gone", "tide"));
    let twice = format!("Subject: Third\n{}", mail("Later", "tide"));
    let messages = [repeated("First"), repeated("Second"), deleted, twice];
    let (_world, mut client) = serving(&[("Inbox", mbox(&messages))]);
    let hits = client.ok("search", json!({"query": "tide"}))["hits"].take();
    let mut titles = column(&hits, "title");
    titles.sort();
    assert_eq!(titles, ["First", "Second", "Third"]);
}

#[test]
fn a_messages_text_is_whole_however_it_was_packed() {
    let with_type = |kind: &str, body: &str| mail("Booking", body).replacen("text/plain", kind, 1);
    let both = |plain: &str, html: &str| {
        let parts = format!(
            "--b\nContent-Type: text/plain\n\n{plain}\n--b\nContent-Type: text/html\n\n<p>{html}</p>\n--b--"
        );
        with_type("multipart/alternative; boundary=b", &parts)
    };
    let messages = [
        both("Please view this mail as HTML.", "Your code is ibex."),
        both("", "Your code is lemur."),
        both(
            "Reference quokka.",
            "A long offer that only the HTML makes.",
        ),
        both(
            "See *it*, vicuna.",
            "See <a href='https://example.com/a/b/c/d/e/f'>it</a>",
        ),
        both(
            "Your code is *okapi* today.",
            "Your code is <b>okapi</b> today.",
        ),
        with_type(
            "multipart/mixed; boundary=\n \"b\"",
            "--b\n\nA dugong.\n--b--",
        ),
        with_type(
            "text/plain; format=flowed; delsp=yes",
            "A tapir의 견적 \n서\nB\n> C  \n> D\nE \n-- \nAna",
        ),
        mail(
            "Re",
            "Fine.\n\nOn Monday, Ana <\nana@example.com> wrote:\n> A heron.",
        ),
    ];
    let (_world, mut client) = serving(&[("a.mbox", mbox(&messages))]);
    for (word, text) in [
        ("ibex", "Your code is ibex."),
        ("lemur", "Your code is lemur."),
        ("quokka", "A long offer"),
        ("okapi", "*okapi*"),
        ("dugong", "A dugong."),
        ("tapir", "견적서\nB\n> C D\nE \n-- \nAna"),
        ("heron", "Ana <\nana@example.com> wrote:"),
    ] {
        assert_has(&read_hit(&mut client, word), text);
    }
    assert_lacks(&read_hit(&mut client, "vicuna"), "https");
}

#[test]
fn new_mail_in_a_large_mailbox_costs_only_its_last_part() {
    let world = world_with(&[]);
    let padded = |number| {
        format!(
            "X-Padding: {}\n{}",
            "x".repeat(100_000),
            mail(&format!("Number {number}"), "a")
        )
    };
    let mut messages = Vec::from_iter((0..70).map(padded));
    let index = |messages: &[String]| {
        world
            .write("docs/a.mbox", mbox(messages))
            .ok(&["index", "--documents", "docs"])
    };
    assert_has(&index(&messages), "70 documents; 4 parsed now");
    messages.push(mail("New", "b"));
    assert_has(&index(&messages), "71 documents; 1 parsed now");
    messages.remove(0);
    assert_has(&index(&messages), "70 documents");
}

#[test]
fn kakaotalks_exports_give_the_same_days_from_every_device() {
    let head = "낚시 모임 님과 카카오톡 대화\n저장한 날짜 : 2030-03-09 10:00:00\n\n";
    let phone = |first: &str, second: &str| {
        format!(
            "{head}{first} 오후 3:04, 민지 : WORD 어때?\n둘째 줄\n{second} 오전 12:05, 준호 : 좋아\n"
        )
    };
    let exports = [
        ("windows.txt", format!("{head}--------------- 2030년 3월 4일 월요일 ---------------\n[민지] [오후 3:04] WORD 어때?\n둘째 줄\n--------------- 2030년 3월 5일 화요일 ---------------\n[준호] [오전 12:05] 좋아\n").replace('\n', "\r\n")),
        ("android.txt", phone("2030년 3월 4일 오후 3:04\n2030년 3월 4일", "2030년 3월 5일")),
        ("ios.txt", "\u{feff}".to_owned() + &phone("2030년 3월 4일 월요일\n2030. 3. 4.", "\n2030년 3월 5일 화요일\n2030. 3. 5.")),
        ("english.txt", "KakaoTalk Chats with 낚시 모임\nDate Saved : Mar 9, 2030 at 10:00 AM\n\nMonday, March 4, 2030\nMar 4, 2030 at 3:04 PM, 민지 : WORD 어때?\n둘째 줄\nMar 5, 2030 at 12:05 AM, 준호 : 좋아\n".into()),
        ("older.txt", "KakaoTalk Chats with 낚시 모임 (4)\nDate Saved : 10:00am, March 9, 2030\n\n3:04pm, March 4, 2030, 민지 : WORD 어때?\n둘째 줄\n12:05am, March 5, 2030, 준호 : 좋아\n".into()),
        ("KakaoTalk_Chat_낚시 모임_2030-03-09.csv", "Date,User,Message\n2030-03-04 15:04:00,\"민지\",\"WORD 어때?\n둘째 줄\"\n2030-03-05 00:05:00,\"준호\",\"좋아\"\n".into()),
    ];
    let words = ["carp", "trout", "perch", "bream", "pike", "tench"];
    let files = Vec::from_iter(
        exports
            .iter()
            .zip(words)
            .map(|((name, text), word)| (*name, text.replace("WORD", word).into_bytes())),
    );
    let (_world, mut client) = serving(&files);
    for word in words {
        let text = read_hit(
            &mut client,
            &format!("{word} [from:민지] [room:\"낚시 모임\"]"),
        );
        assert_eq!(
            text.trim(),
            format!("- 15:04 민지: {word} 어때?\n  둘째 줄")
        );
        let (id, _) = only_hit(&mut client, word);
        assert_has(
            &fetch(&mut client, json!({"id": id.replace("03-04", "03-05")})),
            "00:05 준호: 좋아",
        );
    }
}

#[test]
fn slacks_export_has_names_and_keeps_threads_together_zipped_or_not() {
    let export = |word: &str| {
        let said = |user, ts: u32, thread: Option<u32>, text: &str| {
            let stamp = |seconds: u32| format!("{}.000100", 1_898_856_000 + seconds);
            json!({"type": "message", "user": user, "ts": stamp(ts), "thread_ts": thread.map(stamp), "text": text})
        };
        let first = json!([
            said("U1", 0, Some(0), &format!("{word} <@U2> &amp; all")),
            said("U2", 60, None, "Lunch?"),
            said("U2", 120, Some(0), "Agreed")
        ]);
        [
            (
                "users.json",
                json!([{"id": "U1", "profile": {"real_name": "Ana"}}, {"id": "U2", "name": "bo"}]),
            ),
            ("harbour/2030-03-04.json", first),
            (
                "harbour/2030-03-05.json",
                json!([said("U1", 86_400, Some(0), &format!("{word}ing"))]),
            ),
        ]
        .map(|(name, json)| (name, json.to_string().into_bytes()))
    };
    let (_world, mut client) =
        serving(&[&export("moor")[..], &[("slack.zip", zip(&export("dock")))]].concat());
    for (top, word) in [("", "moor"), ("slack.zip/", "dock")] {
        let mut day = |day| {
            fetch(
                &mut client,
                json!({"id": format!("doc://{top}harbour/2030-03-0{day}.json")}),
            )
        };
        assert_in_order(
            &day(4),
            &[
                &format!("Ana: {word} @bo & all"),
                "    - ",
                "bo: Agreed",
                "bo: Lunch?",
            ],
        );
        assert_in_order(
            &day(5),
            &[&format!("by Ana: {word}"), &format!("Ana: {word}ing")],
        );
    }
}

#[test]
fn a_slack_message_is_dated_by_its_own_time_and_not_by_its_file() {
    let day =
        json!([{"type": "message", "bot_id": "B1", "ts": "1898856000.000100", "text": "tide"}]);
    let (_world, mut client) = serving(&[("harbour/2030-03-03.json", day.to_string().into())]);
    let hits = client.ok("search", json!({"query": "tide", "since": "2030-03-04"}))["hits"].take();
    assert_eq!(column(&hits, "title"), ["#harbour 2030-03-04"]);
    assert_has(&read_hit(&mut client, "tide"), "a bot: tide");
}

#[test]
fn a_conversation_is_read_along_the_branch_that_the_user_last_saw() {
    let node = |parent: Option<&str>, role, text| json!({"parent": parent, "message": {"author": {"role": role}, "content": {"parts": [text]}}});
    let mut canvas = node(
        Some("q"),
        "assistant",
        r#"{"name": "list", "content": "Rope, 3 m"}"#,
    );
    canvas["message"]["recipient"] = "canmore.create_textdoc".into();
    let chatgpt = json!([{"title": "Knots", "create_time": 1_898_856_000.5, "conversation_id": "c1", "current_node": "kept", "mapping": {
        "q": node(None, "user", "Which knot?"), "canvas": canvas,
        "kept": node(Some("canvas"), "assistant", "A bowline."), "other": node(Some("q"), "assistant", "A granny."),
    }}]);
    let message = |id, parent, sender, minute, text| json!({"uuid": id, "parent_message_uuid": parent, "sender": sender, "created_at": format!("2030-03-04T12:0{minute}:00Z"), "text": text});
    let claude = json!([{"uuid": "c2", "name": "Sails", "created_at": "2030-03-04T12:00:00Z", "chat_messages": [
        message("q", "none", "human", 0, "Which sail?"), message("a", "q", "assistant", 1, "A granny."), message("b", "q", "assistant", 2, "A jib."),
    ]}]);
    let zipped = zip(&[("conversations.json", chatgpt.to_string())]);
    let (_world, mut client) = serving(&[
        ("chatgpt.zip", zipped),
        ("claude/conversations.json", claude.to_string().into()),
    ]);
    assert_in_order(
        &read_hit(&mut client, "knot"),
        &[
            "User:",
            "Which knot?",
            "[canvas: list]\nRope, 3 m",
            "ChatGPT:",
            "A bowline.",
        ],
    );
    assert_in_order(
        &read_hit(&mut client, "jib"),
        &["User:", "Which sail?", "Claude:", "A jib."],
    );
    assert_eq!(
        client.ok("search", json!({"query": "granny"}))["hits"],
        json!([])
    );
}

#[test]
fn claudes_export_has_its_artifacts_with_their_changes_and_its_projects() {
    let tool = |input| json!({"type": "tool_use", "input": input});
    let content = [
        json!({"type": "text", "text": "<antThinking>A granny?</antThinking>Here it is."}),
        tool(json!({"id": "memo", "title": "Offer", "content": "Price: 100 euros"})),
        tool(json!({"id": "memo", "old_str": "100 euros", "new_str": "250 zlotys"})),
        tool(json!({"query": "granny"})),
        json!({"type": "voice_note", "title": "Recipe", "text": "Add saffron."}),
    ];
    let chats = json!([{"uuid": "c", "name": "Deal", "chat_messages": [{"sender": "assistant", "content": content}]}]);
    let projects = json!([{"uuid": "p", "name": "Port", "docs": [{"filename": "plan.md", "content": "A pangolin."}]}]);
    let export = zip(&[
        ("conversations.json", chats.to_string()),
        ("projects.json", projects.to_string()),
    ]);
    let (_world, mut client) = serving(&[("data.zip", export)]);
    let text = read_hit(&mut client, "zlotys");
    let parts = [
        "Here it is.",
        "[artifact: Offer]\nPrice: 100 euros",
        "changed from]\n100 euros\n[to]\n250 zlotys",
        "Recipe\nAdd saffron.",
    ];
    assert_in_order(&text, &parts);
    assert_lacks(&text, "granny");
    assert_eq!(only_hit(&mut client, "pangolin").1, "file plan.md");
}

#[test]
fn a_notion_page_has_its_title_without_the_id_and_its_properties() {
    let name = "Plans 0123456789abcdef0123456789abcdef.md";
    let page = |word| {
        format!(
            "# Plans: 2030\n\nStatus: Done\nBudget: 1200\nDue: March 4, 2030 8:45 AM\n\nThe {word} is late.\n"
        )
    };
    let (_world, mut client) = serving(&[
        (name, page("crane").into()),
        ("export.zip", zip(&[(name, page("barge"))])),
        (
            "download.zip",
            zip(&[("Export-1-Part-1.zip", zip(&[(name, page("ferry"))]))]),
        ),
        ("note.md", "crane".into()),
    ]);
    for word in ["crane", "barge", "ferry"] {
        let hits = client.ok(
            "search",
            json!({"query": format!("{word} [status:done] [budget:>1000]")}),
        )["hits"]
            .take();
        assert_eq!(
            [column(&hits, "title"), column(&hits, "date")],
            [["Plans: 2030"], ["2030-03-04"]]
        );
    }
}

#[test]
fn other_json_and_archives_count_as_files_that_are_not_read() {
    let (world, mut client) = serving(&[
        ("a.json", "{}".into()),
        ("b.zip", zip(&[("a.txt", "a")])),
        ("LICENSE", "Free".into()),
    ]);
    assert_has(
        &client.fails("fetch", json!({"id": "doc://a.json"})),
        "its format is not read",
    );
    let said = world.ok(&["index", "--documents", "docs"]);
    assert_has(&said, "1 .json, 1 .zip, 1 with no extension");
    assert_lacks(&said, "skipped a.json");
}
