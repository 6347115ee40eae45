//! `--sales` with a spreadsheet, or a folder of them.

use super::*;

#[test]
fn the_summary_of_a_shops_exports_gives_a_query_that_works() {
    let world = world_with(&[]);
    let month = |line: &str| cp949(&format!("주문일,상품명,수량,결제금액\n{line}\n"));
    world
        .write(
            "shop/1월.csv",
            month("2030. 1. 4.,유기농 사과,2,\"16,000원\""),
        )
        .write("shop/2월.csv", month("2030. 2. 9.,제주 감귤,1,\"9,500원\""));
    let mut client = world.serve(&["--sales", "shop", "--lang", "ko"]);
    assert_has(
        &client.call("get_sales_schema", json!({})).to_string(),
        "[shop]",
    );
    let advice = client.fails("get_sales_summary", json!({}));
    let sql = &advice[advice.find("SELECT").unwrap()..];
    assert_eq!(
        client.ok("query_sales", json!({"sql": sql}))["rows"],
        json!([[2, 25_500]])
    );
}

#[test]
fn one_file_is_granted_without_its_neighbours() {
    let world = world_with(&[]);
    world
        .write("shop/orders.csv", "item,total\npear,3\n")
        .write("shop/pay.csv", "name,pay\nana,9\n");
    let mut client = world.serve(&["--sales", "shop/orders.csv"]);
    assert_eq!(
        client.ok(
            "query_sales",
            json!({"sql": "SELECT sum(total) FROM orders"})
        )["rows"],
        json!([[3]])
    );
    assert_lacks(
        &client.call("get_sales_schema", json!({})).to_string(),
        "pay",
    );
}

#[test]
fn roots_and_excludes_hold_for_a_folder_of_sales() {
    let world = world_with(&[]);
    world
        .write("shop/orders.csv", "item,total\npear,3\n")
        .write("shop/hr/pay.csv", "name,pay\nana,9\n");
    let schema = |client: &mut Client| client.call("get_sales_schema", json!({})).to_string();
    assert_has(&schema(&mut world.serve(&["--sales", "shop"])), "[pay]");
    let elsewhere = Profile::default().with_roots(&[world.uri("docs")]);
    assert_lacks(
        &schema(&mut world.serve_to(elsewhere, &["--sales", "shop"])),
        "[orders]",
    );

    world.config("[plugins.notes]\nfolders.vault = { path = 'shop', exclude = ['hr/'] }\n");
    let told = schema(&mut world.serve(&["--sales", "shop"]));
    assert_has(&told, "[orders]");
    assert_lacks(&told, "pay");
}

#[test]
fn the_prompt_has_the_users_own_date_and_the_bounds_of_the_period() {
    let world = World::new();
    let prompt = |zone: &str, period: &str| {
        let output = world
            .command(&["prompt", "sales_analyst_prompt", period])
            .env("TZ", zone)
            .output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    let today = |zone| {
        prompt(zone, "period=")
            .split_once("The user's date is ")
            .unwrap()
            .1[..10]
            .to_owned()
    };
    // These zones are 26 hours apart, so they never have the same date. Windows does not read TZ.
    assert!(cfg!(windows) || today("AAA-14") > today("BBB+12"));
    assert_has(
        &prompt("UTC", "period=2028년 2월"),
        "BETWEEN '2028-02-01' AND '2028-02-29'",
    );
    assert_has(
        &prompt("UTC", "period=Q4 2029"),
        "BETWEEN '2029-10-01' AND '2029-12-31'",
    );
}
