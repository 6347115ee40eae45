//! Each test draws one page, and checks the Markdown that its layout gives.

/// Text at a position that counts from the top of the page.
fn text(x: u32, y: u32, text: &str) -> String {
    format!("BT /F 10 Tf {x} {} Td ({text}) Tj ET\n", 800 - y)
}

fn row(y: u32, columns: &[u32], cells: &[&str]) -> String {
    columns
        .iter()
        .zip(cells)
        .map(|(x, cell)| text(*x, y, cell))
        .collect()
}

fn level(y: u32, from: u32, to: u32) -> String {
    format!("{from} {0} m {to} {0} l S\n", 800 - y)
}

fn upright(x: u32, from: u32, to: u32) -> String {
    format!("{x} {} m {x} {} l S\n", 800 - from, 800 - to)
}

fn grid(xs: &[u32], ys: &[u32]) -> String {
    let levels = ys.iter().map(|y| level(*y, xs[0], xs[xs.len() - 1]));
    levels
        .chain(xs.iter().map(|x| upright(*x, ys[0], ys[ys.len() - 1])))
        .collect()
}

/// The reader finds the objects without a cross-reference table.
fn read(operators: &[String]) -> String {
    let operators = operators.concat();
    let file = format!(
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n\
         3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>endobj\n\
         4 0 obj<</Length {}>>stream\n{operators}\nendstream endobj\n\
         5 0 obj<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n",
        operators.len()
    );
    let parsed = super::super::read(file.into()).unwrap_or_else(|why| panic!("{why}"));
    parsed
        .sections
        .into_iter()
        .map(|section| section.text)
        .collect()
}

#[track_caller]
fn assert_rows(markdown: &str, expected: &[&[&str]]) {
    let lines = markdown
        .lines()
        .filter(|line| line.starts_with('|') && !line.contains("---"));
    let rows = lines.map(|line| Vec::from_iter(line[1..line.len() - 1].split('|').map(str::trim)));
    assert_eq!(Vec::from_iter(rows), expected, "{markdown}");
}

#[test]
fn a_drawn_grid_keeps_an_amount_under_its_header_when_the_cells_beside_it_are_empty() {
    let columns = [55, 155, 255];
    let page = read(&[
        grid(&[50, 150, 250, 350], &[100, 120, 140, 160]),
        row(114, &columns, &["Item", "Debit", "Credit"]),
        row(134, &columns, &["Rent", "", "900"]),
        row(154, &columns, &["Sales", "1,200", ""]),
    ]);
    assert_rows(
        &page,
        &[
            &["Item", "Debit", "Credit"],
            &["Rent", "", "900"],
            &["Sales", "1,200"],
        ],
    );
}

#[test]
fn the_lines_of_a_ruled_cell_are_one_cell() {
    let columns = [55, 155];
    let page = read(&[
        grid(&[50, 150, 250], &[100, 120, 152, 172]),
        row(114, &columns, &["Work", "Weeks"]),
        row(134, &columns, &["Dredging the", "12"]),
        text(55, 146, "outer harbour"),
        row(166, &columns, &["Painting", "3"]),
    ]);
    assert_rows(
        &page,
        &[
            &["Work", "Weeks"],
            &["Dredging the outer harbour", "12"],
            &["Painting", "3"],
        ],
    );
}

#[test]
fn a_label_that_spans_rows_stands_in_each() {
    let columns = [55, 155, 255];
    let page = read(&[
        grid(&[50, 150, 250, 350], &[100, 120, 160]),
        level(140, 150, 350),
        row(114, &columns, &["Region", "Shop", "Sales"]),
        text(55, 144, "North"),
        row(134, &columns[1..], &["Quay", "10"]),
        row(154, &columns[1..], &["Hill", "20"]),
    ]);
    assert_rows(
        &page,
        &[
            &["Region", "Shop", "Sales"],
            &["North", "Quay", "10"],
            &["North", "Hill", "20"],
        ],
    );
}

#[test]
fn columns_are_found_between_level_lines_and_with_no_lines() {
    let rows: [&[&str]; 4] = [
        &["Port", "Ships", "Tons"],
        &["Busan", "120", "9,400"],
        &["Ulsan", "", "310"],
        &["Mokpo", "7", "85"],
    ];
    let cells = String::from_iter(
        (0..)
            .zip(rows)
            .map(|(at, cells)| row(114 + 16 * at, &[55, 155, 255], cells)),
    );
    let lines = [102, 118, 168].map(|y| level(y, 50, 300)).concat();
    assert_rows(&read(&[cells.clone(), lines]), &rows);
    assert_rows(&read(&[cells]), &rows);
}

#[test]
fn two_columns_of_prose_are_read_one_after_the_other() {
    let line = |side: &str, number: u32| {
        format!("the {side} column goes on with its line number {number} and")
    };
    let lines = (0..8).map(|at| {
        row(
            100 + 12 * at,
            &[50, 310],
            &[&line("left", at), &line("right", at)],
        )
    });
    let page = read(&Vec::from_iter(lines));
    assert_rows(&page, &[]);
    assert!(
        page.rfind("left").unwrap() < page.find("right").unwrap(),
        "{page}"
    );
}

#[test]
fn a_frame_around_a_paragraph_is_no_table() {
    let page = read(&[
        grid(&[50, 350], &[100, 140]),
        text(55, 114, "Keep the gate shut"),
        text(55, 126, "at night."),
    ]);
    assert_rows(&page, &[]);
    assert!(page.contains("Keep the gate shut"), "{page}");
}
