//! Dates in properties, and the user's days.

use super::*;

#[test]
fn a_date_counts_for_every_filter_however_it_is_written() {
    let spellings = [
        "2030. 1. 31.",
        "2030_01_31",
        "20300131",
        "2030년 1월 31일",
        "2030/01/31 09:30",
        "\"[[2030-01-31]]\"",
    ];
    let world = vault(&[
        ("early.md", "---\ndate: 2030. 1. 4.\n---\n"),
        ("none.md", "---\ndate: 2030-02-30\n---\n"),
    ]);
    for (number, date) in spellings.iter().enumerate() {
        world.write(
            &format!("vault/{number}.md"),
            format!("---\ndate: {date}\n---\n"),
        );
    }
    let mut client = world.serve(&WRITABLE);
    for arguments in [
        json!({"query": "[date:>=2030-01-30]"}),
        json!({"query": "[date:2030-01-31]"}),
        json!({"query": "[date:>2030_01_04]"}),
        json!({"since": "2030-01-30", "date_by": "note"}),
    ] {
        let mut ids = column(&client.ok("list_notes", arguments.clone())["notes"], "id");
        ids.sort();
        assert_eq!(ids, ["0", "1", "2", "3", "4", "5"], "{arguments}");
    }
}

#[cfg(unix)]
#[test]
fn a_day_is_the_users_own_on_either_side_of_daylight_saving() {
    // In New York, the day on which the clocks go back has 25 hours.
    let times = [
        ("summer", "2020-07-01T04:30:00Z", "2020-07-01"),
        ("winter", "2020-01-02T04:30:00Z", "2020-01-01"),
        ("long", "2020-11-02T04:30:00Z", "2020-11-01"),
    ];
    let world = vault(&[]);
    for (name, time, _) in times {
        let path = format!("vault/{name}.md");
        let file = fs::File::options()
            .write(true)
            .open(world.write(&path, "a").path(&path));
        let time: jiff::Timestamp = time.parse().unwrap();
        file.unwrap()
            .set_modified(time.try_into().unwrap())
            .unwrap();
    }
    let mut server = world.command(&["serve", "--notes", "vault"]);
    server.env("TZ", "EST5EDT,M3.2.0,M11.1.0");
    let mut client = Client::new(crate::support::Wire::stdio(server), Profile::default());
    for (name, _, day) in times {
        let listed = client.ok("list_notes", json!({"since": day, "until": day}));
        assert_eq!(column(&listed["notes"], "id"), [name]);
    }
}
