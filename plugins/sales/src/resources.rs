//! The plugin's URIs: reading them, completing their arguments, and telling when they change.

use notedock_sdk::{
    Changed, Completion, Document, Effects, Error, Link, Page, Resources, Result, Target, settings,
    uri,
};

use crate::{customers, prompts, schema, template};

pub const SCHEMA: &str = "resource://schema/sales";
pub const CUSTOMER: &str = "resource://customer/";
pub const REPORT_TEMPLATE: &str = "resource://config/report-template";

const TEXT: &str = "text/plain";

pub struct Sales;

impl Resources for Sales {
    fn list(_cursor: Option<&str>) -> Result<Page> {
        Ok(Page::new([
            Link::new(SCHEMA, "sales-schema")
                .title("Sales schema")
                .description("The sales database's tables and columns.")
                .mime_type(TEXT),
            Link::new(REPORT_TEMPLATE, "report-template")
                .title("Report template")
                .description("The layout to follow in a sales report.")
                .mime_type(TEXT),
        ]))
    }

    fn templates() -> Vec<Link> {
        vec![
            Link::new(format!("{CUSTOMER}{{customer_id}}"), "customer")
                .title("Customer")
                .description("One customer's name, email and region.")
                .mime_type("application/json"),
        ]
    }

    fn read(uri: &str) -> Result<Vec<Document>> {
        let path = uri.split(['?', '#']).next().unwrap_or(uri);
        let document = match (path, path.strip_prefix(CUSTOMER)) {
            (SCHEMA, _) => Document::text(uri, TEXT, schema::lines()?.join("\n")),
            (REPORT_TEMPLATE, _) => Document::text(uri, TEXT, template::get_report_template()),
            (_, Some(id)) => Document::json(uri, &customers::find(&uri::decode(id)?)?)?,
            _ => {
                let uri = settings::public_uri(uri);
                return Err(Error::not_found(format!(
                    "{uri} not found. List the resources."
                )));
            }
        };
        Ok(vec![document])
    }
}

pub fn complete(request: &Completion<'_>) -> Result<Vec<String>> {
    match (request.target, request.argument) {
        (Target::Template(_), "customer_id") => customers::ids_starting_with(request.typed),
        (Target::Prompt(_), "period") => {
            let typed = request.typed.to_lowercase();
            let periods = prompts::periods().into_iter();
            Ok(periods
                .filter(|period| period.starts_with(&typed))
                .map(Into::into)
                .collect())
        }
        _ => Ok(Vec::new()),
    }
}

/// The host cannot say which rows changed, so every resource from the database counts as updated.
pub fn changed(event: &Changed) -> Result<Effects> {
    if event.first {
        return Ok(Effects::new());
    }
    Ok(Effects::new().updated([SCHEMA.to_owned(), format!("{CUSTOMER}*")]))
}
