//! The same data gives the same sum, whichever way it was saved.

use super::*;
use proptest::{prelude::*, test_runner::*};

/// A way to write a won amount, and a day of March 2030.
const AMOUNTS: [fn(&str) -> String; 4] = [
    |n| n.replace(',', ""),
    |n| n.into(),
    |n| format!("{n}원"),
    |n| format!("KRW {n}"),
];
const DAYS: [fn(u32) -> String; 4] = [
    |day| format!("2030-03-{day:02}"),
    |day| format!("2030. 3. {day}."),
    |day| format!("{day:02}.03.2030"),
    |day| format!("3/{day}/2030"),
];

fn grouped(amount: u32) -> String {
    format!("{},{:03}", amount / 1000, amount % 1000)
}

#[test]
fn any_way_of_saving_the_same_orders_gives_the_same_figures() {
    let (world, client) = serving::<&str>(&[]);
    let client = std::cell::RefCell::new((client, 0));
    let orders = prop::collection::vec((13..29u32, 1000..900_000u32), 3..12);
    let ways = (
        prop::sample::select(&[",", ";", "\t"][..]),
        0..4usize,
        0..4usize,
        0..4,
        any::<[bool; 5]>(),
    );
    let config = Config {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&(orders, ways), |(orders, ways)| {
        let (
            separator,
            amount,
            day,
            encoding,
            [has_sep, has_title, has_total, has_spaces, has_crlf],
        ) = ways;
        let line = |cells: [&str; 3]| {
            let cell = |text: &str| match (text.contains(separator), has_spaces) {
                (true, _) => format!("\"{text}\""),
                (false, true) => format!(" {text} "),
                (false, false) => text.into(),
            };
            cells.map(cell).join(separator)
        };
        let sum: u32 = orders.iter().map(|order| order.1).sum();
        let mut lines = Vec::from_iter(has_sep.then(|| format!("sep={separator}")));
        lines.extend(
            ["삼월 주문 내역", ""]
                .map(String::from)
                .into_iter()
                .filter(|_| has_title),
        );
        lines.push(line(["주문일", "상품 이름", "금액"]));
        let order = |order: &(u32, u32)| {
            line([
                &DAYS[day](order.0),
                "유기농 사과",
                &AMOUNTS[amount](&grouped(order.1)),
            ])
        };
        lines.extend(orders.iter().map(order));
        lines.extend(has_total.then(|| line(["합계", "", &sum.to_string()])));
        let text = lines.join(if has_crlf { "\r\n" } else { "\n" });
        let bytes = match encoding {
            0 => text.clone().into_bytes(),
            1 => format!("\u{feff}{text}").into_bytes(),
            2 => format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect(),
            _ => cp949(&text),
        };

        let (client, count) = &mut *client.borrow_mut();
        *count += 1;
        world.write(&format!("docs/{count}/t{count}.csv"), bytes);
        let last = format!(
            "2030-03-{}",
            orders.iter().map(|order| order.0).max().unwrap()
        );
        let sql = json!({"sql": format!("SELECT count(*), sum(금액), max(주문일) FROM t{count}")});
        let mut reply = Value::Null;
        eventually("the file is seen", || {
            reply = client.call("query_tables", sql.clone());
            !reply.to_string().contains("no such table")
        });
        let found = &reply["structuredContent"]["rows"];
        prop_assert_eq!(
            found,
            &json!([[orders.len(), sum, last]]),
            "{}\n{}",
            text,
            reply
        );
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_workbook_gives_the_same_table_in_each_format() {
    for name in ["orders.xlsx", "orders.xls", "orders.ods"] {
        let world = world_with(&[name]);
        let mut client = world.serve(&FLAGS);
        let reply = query(&mut client, "SELECT * FROM orders");
        let expected = json!([
            ["2030-03-04", "04524", 1200, 0.075, 4],
            ["2030-03-05", "13487", 300, 0.1, 5]
        ]);
        assert_eq!(reply["rows"], expected, "{name}");
        assert_has(&reply.to_string(), "1 row is hidden");
        assert_has(
            &described(&mut client, "orders").to_string(),
            "1 row of totals is left out",
        );
    }
}

#[test]
fn amounts_become_numbers_with_a_unit_and_codes_stay_text() {
    let file = "zip;phone;id;won;euro;rate\n\
        04524;010-1234-5678;123456789012345678;₩16,000;1.234,50 €;7.5%\n\
        13487;010-0000-1111;123456789012345679;(500);0,50 €;10%\n";
    let (_world, mut client) = serving(&[("a.csv", file)]);
    let first = json!([[
        "04524",
        "010-1234-5678",
        "123456789012345678",
        16000,
        1234.5,
        0.075,
        2
    ]]);
    assert_eq!(rows(&mut client, "SELECT * FROM a LIMIT 1"), first);
    assert_eq!(
        rows(&mut client, "SELECT sum(won) FROM a"),
        json!([[15500]])
    );
    let columns = &described(&mut client, "a")["columns"];
    assert_eq!([&columns[3]["unit"], &columns[4]["unit"]], ["₩", "€"]);
}

#[test]
fn a_header_of_two_rows_with_blank_and_repeated_names_gives_usable_names() {
    let file = "shop,2029,,2030,,,note,note\n,sales,cost,sales,cost,,,\nQuay,1,2,3,4,5,a,b\nHill,6,7,8,9,10,c,d\n";
    let (_world, mut client) = serving(&[("a.csv", file.replace("20", "FY"))]);
    let reply = query(&mut client, "SELECT * FROM a");
    let names = Vec::from_iter(
        reply["columns"]
            .as_array()
            .unwrap()
            .iter()
            .map(|name| name.as_str().unwrap()),
    );
    assert_eq!(
        names[..5],
        ["shop", "FY29 sales", "FY29 cost", "FY30 sales", "FY30 cost"]
    );
    assert_eq!(
        std::collections::HashSet::<&&str>::from_iter(&names).len(),
        9
    );
    assert_eq!(reply["rows"].as_array().unwrap().len(), 2);
}

#[test]
fn a_row_of_units_joins_the_header_and_a_first_row_of_data_does_not() {
    let data = "Quay,1,20\nHill,3,40\nMill,5,60\n";
    for (second, names, count) in [
        (
            "(name),(명),(천원)",
            ["shop (name)", "staff (명)", "sales (천원)"],
            3,
        ),
        (",,[kg]", ["shop", "staff", "sales [kg]"], 3),
        ("단위,명,원", ["shop 단위", "staff 명", "sales 원"], 3),
        ("Pier,(closed),(closed)", ["shop", "staff", "sales"], 4),
        ("(blank),(5),(7)", ["shop", "staff", "sales"], 4),
    ] {
        let file = format!("shop,staff,sales\n{second}\n{data}");
        let reply = query(&mut serving(&[("a.csv", file)]).1, "SELECT * FROM a");
        assert_eq!(reply["columns"].as_array().unwrap()[..3], names, "{second}");
        assert_eq!(reply["rows"].as_array().unwrap().len(), count, "{second}");
    }
}

#[test]
fn full_width_digits_are_numbers_and_dates() {
    let file = "day,sum,code\n2030-03-04,5,007\n２０３０－０３－０５,１，２００．５,００８\n2030-03-06,－３,009\n";
    let (_world, mut client) = serving(&[("a.csv", file)]);
    assert_eq!(
        rows(&mut client, "SELECT day, sum, code FROM a LIMIT 2 OFFSET 1"),
        json!([
            ["2030-03-05", 1200.5, "００８"],
            ["2030-03-06", -3.0, "009"]
        ])
    );
}

#[test]
fn what_cannot_be_told_stays_text_until_a_setting_decides() {
    let (world, mut client) =
        serving(&[("a.csv", "day;weight\n03/04/2030;1.250\n05/06/2030;2.500\n")]);
    let reply = query(&mut client, "SELECT day, weight FROM a LIMIT 1");
    assert_eq!(reply["rows"], json!([["03/04/2030", "1.250"]]));
    assert_has(&reply.to_string(), "settings.date_order");
    assert_has(&reply.to_string(), "settings.decimal_mark");

    world.config(
        "[plugins.documents]\nsettings = { date_order = 'day-first', decimal_mark = ',' }\n",
    );
    let reply = query(
        &mut world.serve(&FLAGS),
        "SELECT day, weight FROM a LIMIT 1",
    );
    assert_eq!(reply["rows"], json!([["2030-04-03", 1250]]));
    assert_lacks(&reply.to_string(), "settings.");
}

#[test]
fn a_cell_that_does_not_fit_is_no_zero_and_replies_that_read_its_column_say_so() {
    let (_world, mut client) = serving(&[("a.csv", "item,price\na,10\nb,N/A\nc,20\nd,30\n")]);
    let reply = query(&mut client, "SELECT avg(price) FROM a");
    assert_eq!(reply["rows"], json!([[20.0]]));
    assert_has(reply["notice"].as_str().unwrap(), "1 cell does not fit");
    assert_eq!(
        query(&mut client, "SELECT count(item) FROM a")["notice"],
        Value::Null
    );
}

#[test]
fn a_late_row_can_change_the_type_of_a_column_in_a_file_of_many_batches() {
    let lines = String::from_iter(
        (1..=30_000)
            .map(|code| format!("{code},\"a note\nof two lines, and some more words\",2\n")),
    );
    let (_world, mut client) =
        serving(&[("a.csv", format!("code,note,count\n{lines}007,last,0.5\n"))]);
    let sql =
        "SELECT count(*), sum(count), min(code), sum(typeof(code) = 'text'), max(_row) FROM a";
    assert_eq!(
        rows(&mut client, sql),
        json!([[30_001, 60_000.5, "007", 30_001, 30_002]])
    );
}

#[test]
fn a_statistical_table_keeps_its_three_header_rows_its_groups_and_its_quarters() {
    let text = "시도,구,성별,기간,인구,,\n,,,,한국인,,외국인\n,,,,성인,아동,성인\n\
        서울,소계,남,2030.1/4,3,30,5\n,,여,2030.1/4,7,70,5\n,종로,남,2030.1/4,1,10,2\n,,여,2030.1/4,3,30,2\n\
        ,중구,남,2030.1/4,2,20,3\n,,여,2030.1/4,4,40,3\n부산,영도,남,2030.1/4,5,50,1\n,,여,2030.1/4,6,60,1\n";
    let flags = "flag,n\nx,1\n,2\n,3\nx,4\n,5\n,6\n";
    let (_world, mut client) = serving(&[("people.csv", text), ("flags.csv", flags)]);
    let answer = query(
        &mut client,
        "SELECT 시도, 기간, sum(\"인구 한국인 아동\") FROM people GROUP BY 1, 2",
    );
    assert_eq!(
        answer["rows"],
        json!([["부산", "2030.1/4", 110], ["서울", "2030.1/4", 100]])
    );
    assert_has(&answer.to_string(), "the label above it");
    assert_eq!(
        rows(&mut client, "SELECT count(flag) FROM flags"),
        json!([[2]])
    );
}

#[test]
fn words_under_a_table_are_named_where_they_may_be_remarks() {
    let text =
        "name,job,age,born\nAna,pilot,41,1989-03-04\nBo,cook,38,1992-05-06\n,that is all,,\n";
    let (_world, mut client) = serving(&[("crew.csv", text)]);
    assert_has(
        &query(&mut client, "SELECT count(*) FROM crew").to_string(),
        "may be a remark",
    );
}
