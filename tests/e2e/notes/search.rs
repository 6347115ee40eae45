//! Searching.

use super::*;
use crate::support::assert_has;

#[test]
fn a_word_is_found_in_its_other_forms_in_any_script() {
    let (_world, mut client) = serving(&[
        (
            "ko.md",
            "# 안내\n교환을 신청하면 주문 목록에서 사라진다. 책이 온다.\n",
        ),
        ("ko-other.md", "# 기타\n외교 환경과 책임, 정책을 논한다.\n"),
        ("ja.md", "# 手引き\n壊れたパスワードの変更について。\n"),
        ("ja-other.md", "# 天気\n明日は晴れるにはまだ早い。\n"),
        ("zh.md", "我们明天在北京讨论预算。猫很可爱。\n"),
        ("th.md", "พรุ่งนี้เราจะประชุมเรื่องงบประมาณที่กรุงเทพ\n"),
        (
            "en.md",
            "Invoices were archived by the naïve Kubernetes job.\n",
        ),
        ("de.md", "Die Verträge liegen in den Häusern.\n"),
        ("ru.md", "Мы обсуждали новые книги.\n"),
    ]);
    for (id, queries) in [
        (
            "ko",
            &[
                "교환은",
                "교환",
                "주문목록",
                "주문 목록",
                "책을",
                "책",
                "교환은 어떻게 신청하나요?",
            ][..],
        ),
        (
            "ja",
            &["パスワード変更", "パスワードを変更するには？", "ﾊﾟｽﾜｰﾄﾞ"],
        ),
        ("zh", &["预算", "猫", "什么时候讨论预算？"]),
        ("th", &["งบประมาณ", "ประชุมที่ไหน"]),
        (
            "en",
            &[
                "archiving invoice",
                "NAIVE",
                "kube",
                "Who archives the invoices?",
                "ku*",
            ],
        ),
        ("de", &["vertrag", "Haus"]),
        ("ru", &["книгами", "Обсуждать"]),
    ] {
        for query in queries {
            assert_eq!(
                found(&mut client, query).first().map(String::as_str),
                Some(id),
                "{query}"
            );
        }
    }
    assert_eq!(found(&mut client, "교환"), ["ko"]);
    assert_eq!(found(&mut client, "책을"), ["ko"]);
}

#[test]
fn korean_spacing_makes_no_difference_either_way() {
    let (_world, mut client) = serving(&[
        ("apart.md", "달력 뷰를 열고 새 창을 띄운다."),
        ("joined.md", "달력뷰와 새창"),
    ]);
    for query in ["달력 뷰", "달력뷰", "달력뷰까지는", "새 창", "새창"] {
        assert_eq!(matching(&mut client, query), ["apart", "joined"], "{query}");
    }
}

#[test]
fn names_and_headings_outrank_the_body() {
    let (_world, mut client) = serving(&[
        (
            "body.md",
            "# One\nSome words. A falcon, a falcon and a falcon.\n",
        ),
        (
            "heading.md",
            "# Two\nSome words.\n## Falcon\nSome more words.\n",
        ),
        ("title.md", "# Falcon care\nSome words.\n"),
        (
            "alias.md",
            "---\naliases: [Falcon diary]\n---\nSome words.\n",
        ),
        ("falcon.md", "# Five\nSome words.\n"),
    ]);
    let ids = found(&mut client, "falcon");
    assert_eq!([&ids[0], &ids[3], &ids[4]], ["falcon", "heading", "body"]);
}

#[test]
fn an_exact_identifier_ranks_first() {
    let (_world, mut client) = serving(&[
        (
            "exact.md",
            "A long report that mentions BUG-0107, C++ and v2.1 once among many other words.\n",
        ),
        (
            "decoy.md",
            "# BUG 0107 in C\nbug bug, 0107, BUG-0108, BUG-01070, C, C#, v2 1 v21\n",
        ),
    ]);
    for query in ["bug-0107", "C++", "v2.1"] {
        assert_eq!(found(&mut client, query), ["exact"], "{query}");
    }
    assert_eq!(found(&mut client, "c#"), ["decoy"]);
    assert_eq!(found(&mut client, "bug0107"), ["exact"]);
}

#[test]
fn operators_narrow_a_search() {
    let (_world, mut client) = serving(&[
        (
            "work/a.md",
            "---\nstatus: done\ntags: [team/web]\n---\nred apple\n- [x] call Ann\n",
        ),
        (
            "work/b.md",
            "---\nstatus: undone\n---\napple, red pear #teams\n- [ ] call Bo\n",
        ),
        (
            "home/c.md",
            "green pear 2031-04-05 #team\ncall home\n- [ ] sweep\n",
        ),
    ]);
    for (query, ids) in [
        ("\"red apple\"", &["work/a"][..]),
        ("\"apple pear\"", &[]),
        ("apple -pears", &["work/a"]),
        ("apple -\"red apple\"", &["work/b"]),
        ("apple pear", &["work/b"]),
        ("green OR Ann", &["home/c", "work/a"]),
        ("pear (green OR Ann)", &["home/c"]),
        ("tag:#team", &["home/c", "work/a"]),
        ("#teams", &["work/b"]),
        ("pear path:work/", &["work/b"]),
        ("file:c.md", &["home/c"]),
        ("-path:work", &["home/c"]),
        ("[status:done]", &["work/a"]),
        ("[status]", &["work/a", "work/b"]),
        ("[green]", &["home/c"]),
        ("task-todo:call", &["work/b"]),
        ("task-todo:", &["home/c", "work/b"]),
        ("task-done:call", &["work/a"]),
        (r"/\d{4}-\d\d/", &["home/c"]),
        ("zebra tag:team", &[]),
    ] {
        assert_eq!(matching(&mut client, query), ids, "{query}");
    }
    assert_eq!(search(&mut client, "task-todo:sweep")["hits"][0]["line"], 3);
}

#[test]
fn punctuation_is_never_an_error() {
    let (_world, mut client) = serving(&[("a.md", "It's this and that.\n")]);
    for query in [
        "\"",
        "(",
        ")(",
        "-",
        "[",
        "/(/",
        "tag:",
        "\\",
        "\u{0}",
        &"(".repeat(3000),
    ] {
        assert_eq!(search(&mut client, query)["total"], 0, "{query}");
    }
    for query in ["it's", "AND", "*", "", "\"this", "(that", "this OR"] {
        assert_eq!(found(&mut client, query), ["a"], "{query}");
    }
    assert_has(
        &client.fails("search_notes", json!({"query": "a ".repeat(3000)})),
        "longer than",
    );
}

#[test]
fn a_word_that_no_note_has_makes_the_match_partial() {
    let (_world, mut client) = serving(&[("a.md", "otter\n"), ("b.md", "badger\n")]);
    let reply = search(&mut client, "otter unicorn");
    assert_eq!(json!([reply["total"], reply["partial"]]), json!([1, true]));
    assert_has(reply["notice"].as_str().unwrap(), "no note has unicorn");
    assert_eq!(search(&mut client, "otter")["partial"], Value::Null);
    assert_eq!(search(&mut client, "unicorn")["total"], 0);
}

#[test]
fn a_hit_points_at_the_best_passage_of_a_long_note() {
    let filler = "The pump is fine today.\n\nA valve was ordered.\n\n".repeat(300);
    let note = format!(
        "# Log\r\n{filler}## Repairs\nFirst we looked. The pump valve leaked badly.\n## After\n{filler}"
    );
    let (_world, mut client) = serving(&[("log.md", &note), ("other.md", "pump")]);
    let hit = search(&mut client, "why did the pump valve leak?")["hits"][0].take();
    assert_eq!(
        json!([hit["heading"], hit["line"], hit["snippet"]]),
        json!(["Repairs", 1203, "The pump valve leaked badly."])
    );
}

#[test]
fn pages_hold_every_match_once_and_days_filter_them() {
    let world = vault(&[("other.md", "nothing")]);
    for number in 0..75 {
        let path = format!("vault/n{number}.md");
        world.write(
            &path,
            format!(
                "{} {}river",
                "stone. ".repeat(number % 7 + 1),
                "x ".repeat(number * 9)
            ),
        );
        set_age(&world, &path, number as u64);
    }
    let mut client = world.serve(&WRITABLE);
    let whole = column(
        &client.ok(
            "search_notes",
            json!({"query": "stone river", "limit": 100}),
        )["hits"],
        "id",
    );
    let (mut paged, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null() {
        let mut page = client.ok(
            "search_notes",
            json!({"query": "stone river", "limit": 7, "offset": offset}),
        );
        assert_eq!(page["total"], 75);
        paged.extend(column(&page["hits"], "id"));
        offset = page["nextOffset"].take();
    }
    assert_eq!((paged.len(), &paged), (75, &whole));
    assert_eq!(
        client.ok("search_notes", json!({"query": "stone", "days": 5}))["total"],
        5
    );
}

#[test]
fn two_vaults_keep_their_own_schemes_and_prefixes_and_answer_one_search() {
    let world = vault(&[("a.md", "lantern at home")]);
    world.write("job/a.md", "lantern at work").config(
        "[plugins.notes]\nbundled = 'notes'\nfolders.vault = { path = 'vault' }\n\
         [plugins.job]\nbundled = 'notes'\nprefix = 'job_'\nscheme = 'job'\nfolders.vault = { path = 'job' }\n",
    );
    let mut client = world.serve(&[]);
    assert_eq!(
        client.ok("job_search_notes", json!({"query": "lantern"}))["hits"][0]["uri"],
        "job://a"
    );
    assert_eq!(
        read_json(&mut client, "job://index")["notes"][0]["uri"],
        "job://a"
    );
    assert_eq!(client.read("job://a").unwrap(), "lantern at work");
    assert_eq!(
        client.ok("job_read_note", json!({"id": "job://a"}))["text"],
        "lantern at work"
    );
    assert_has(
        &client.fails("read_note", json!({"id": "job://a"})),
        "not in this vault",
    );
    assert_has(
        &client.fails("job_read_note", json!({"id": "note://a"})),
        "not in this vault",
    );
    assert_has(
        &client.fails("job_read_note", json!({"id": "missing"})),
        "job_search_notes",
    );
    let both = client.ok("search", json!({"query": "lantern"})).to_string();
    assert_has(&both, "job://a");
    assert_has(&both, "note://a");
}

#[test]
fn since_and_until_take_in_their_whole_days() {
    let world = vault(&[
        ("first.md", "moss"),
        ("last.md", "moss"),
        ("later.md", "moss"),
    ]);
    for (id, time) in [
        ("first", "2020-03-01T00:00:00Z"),
        ("last", "2020-03-31T23:59:59Z"),
        ("later", "2020-04-01T00:00:00Z"),
    ] {
        let file = fs::File::open(world.path(&format!("vault/{id}.md"))).unwrap();
        file.set_modified(time.parse::<jiff::Timestamp>().unwrap().try_into().unwrap())
            .unwrap();
    }
    let mut client = world.serve(&WRITABLE);
    let march = client.ok(
        "search_notes",
        json!({"query": "", "since": "2020-03-01", "until": "2020-03-31"}),
    );
    assert_eq!(column(&march["hits"], "id"), ["last", "first"]);
    assert_has(
        &client.fails("search_notes", json!({"query": "", "since": "soon"})),
        "`since`",
    );
}
