//! A source over a database: the notes in Joplin's `database.sqlite`.

use notedock_sdk::source::{Contents, Details, Document, Item, Items, Section, Source, Task};
use notedock_sdk::sqlite::{Database, params};
use notedock_sdk::{Error, Need, Result, json, plugin, uri};

const NEED: &str = "joplin";
const PAGE: usize = 2000;

/// A note's tags and notebook change without its own time, so they are part of its revision.
const NOTES: &str = "SELECT n.id, n.title, n.body, n.updated_time, n.user_updated_time, n.is_todo, n.todo_completed,
        coalesce((SELECT title FROM folders WHERE id = n.parent_id), '') AS notebook,
        coalesce((SELECT group_concat(t.title, char(10)) FROM note_tags nt JOIN tags t ON t.id = nt.tag_id
                  WHERE nt.note_id = n.id), '') AS tags
    FROM notes n WHERE n.deleted_time = 0 AND n.is_conflict = 0 AND n.encryption_applied = 0";

plugin! {
    name: "joplin",
    description: "Makes the notes in a Joplin profile searchable.",
    uri_prefixes: ["joplin://"],
    needs: [Need::database(NEED, "Reads the notes in Joplin's database.sqlite.")],
    document_source: Joplin,
}

struct Joplin;

impl Source for Joplin {
    fn contents(cursor: Option<&str>) -> Result<Contents> {
        let sql = format!(
            "SELECT id, updated_time || ' ' || notebook || ' ' || tags FROM ({NOTES}) WHERE id > ? ORDER BY id LIMIT {PAGE}"
        );
        let notes: Vec<(String, String)> =
            Database::open(NEED)?.rows(&sql, params![cursor.unwrap_or_default()])?;
        let next = notes.get(PAGE - 1).map(|(id, _)| id.clone());
        Ok(Items::new(notes).next(next).into())
    }

    fn parse(item: &Item) -> Result<Vec<Document>> {
        let sql = format!(
            "SELECT title, body, user_updated_time, is_todo, todo_completed, notebook, tags FROM ({NOTES}) WHERE id = ?"
        );
        let row: Option<(String, String, i64, i64, i64, String, String)> =
            Database::open(NEED)?.row(&sql, params![&item.id])?;
        let (title, body, modified, is_todo, completed, notebook, tags) =
            row.ok_or_else(|| Error::not_found("the note was deleted while it was being read"))?;
        let task = (is_todo != 0).then(|| Task {
            line: 1,
            text: title.clone(),
            done: completed != 0,
            due: None,
        });
        let document = Document::new(format!("joplin://{}", uri::encode(&item.id)), &title)
            .section(Section::new(format!("# {title}\n\n{body}")))
            .modified_ms(modified)
            .tags(tags.lines())
            .fields(json!({"notebook": notebook}))
            .details(Details {
                tasks: task.into_iter().collect(),
                ..Details::default()
            });
        Ok(vec![document])
    }
}
