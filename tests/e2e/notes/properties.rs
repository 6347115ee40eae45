//! The parts of Obsidian's query language that go by properties and file names.

use super::*;

#[test]
fn a_propertys_name_and_value_are_small_queries() {
    let (_world, mut client) = serving(&[
        (
            "a.md",
            "---\nstatus: Draft\ncategories: \"[[Board games]]\"\n---\n",
        ),
        (
            "b.md",
            "---\nstatus: Published draft\ncategories: [\"[[Hobbies/Games|play]]\"]\n---\n",
        ),
        ("c.md", "no properties"),
    ]);
    for (query, expected) in [
        ("[status:\"Draft\"]", "a"),
        ("[status:draft]", "a b"),
        ("[status:(draft published)]", "b"),
        ("[status:-published]", "a"),
        ("[status:(\"draft\" OR published) -/^pub/]", "a"),
        ("[/^stat/:draft]", "a b"),
        ("[/^stat/]", "a b"),
        ("[categories:\"[[Games]]\"]", "b"),
        ("[categories:[[Board games]]]", "a"),
        ("[categories:games]", "a b"),
    ] {
        assert_eq!(matching(&mut client, query).join(" "), expected, "{query}");
    }
}

#[test]
fn a_map_is_an_object_whose_parts_are_properties() {
    let (_world, mut client) = serving(&[
        (
            "a.md",
            "---\nwellbeing:\n  mood: 4\n  sleep: {hours: 7}\npeople:\n  - name: Ana\n---\n",
        ),
        ("b.md", "---\nwellbeing:\n  mood: 2\n  energy: 9\n---\n"),
    ]);
    for query in [
        "[wellbeing.mood:>3]",
        "[wellbeing.sleep.hours:7]",
        "[people.name:ana]",
    ] {
        assert_eq!(found(&mut client, query), ["a"], "{query}");
    }
    let listed = client.ok(
        "list_notes",
        json!({"fields": ["wellbeing", "wellbeing.mood"], "sort": "wellbeing.mood"}),
    );
    assert_eq!(
        listed["notes"][0]["properties"],
        json!({"wellbeing": {"mood": 2, "energy": 9}, "wellbeing.mood": 2})
    );
}

#[test]
fn the_words_beside_an_or_stay_required() {
    let (_world, mut client) =
        serving(&[("a.md", "meeting work"), ("b.md", "meeting work personal")]);
    assert_eq!(
        found(&mut client, "meeting (work OR meetup) personal"),
        ["b"]
    );
}

#[test]
fn file_and_path_find_attachments_after_the_notes() {
    let world = vault(&[
        ("trip/photo.jpg", "x"),
        ("trip/map.jpg", "x"),
        ("trip/photo notes.md", "lake"),
        ("old/photo.jpg", "x"),
        ("private/photo.jpg", "x"),
        (".obsidian/app.json", r#"{"userIgnoreFilters": ["old/"]}"#),
    ]);
    world.config("[plugins.notes]\nfolders.vault = { path = 'vault', exclude = ['private/'] }");
    let mut client = world.serve(&[]);
    for (query, expected) in [
        ("file:.jpg", "trip/map.jpg trip/photo.jpg"),
        ("file:photo", "trip/photo notes trip/photo.jpg"),
        ("file:.jpg map", "trip/map.jpg"),
        ("path:trip -file:.md -file:map", "trip/photo.jpg"),
        ("path:trip lake", "trip/photo notes"),
        ("file:.json", ""),
    ] {
        assert_eq!(found(&mut client, query).join(" "), expected, "{query}");
    }
    let page = client.ok(
        "search_notes",
        json!({"query": "path:trip", "offset": 1, "limit": 1}),
    );
    assert_eq!(
        (&page["total"], &page["nextOffset"], &page["hits"][0]["id"]),
        (&json!(3), &json!(2), &json!("trip/map.jpg"))
    );
}
