// Keeps the index in the cache in step with the folder.

import { log, progress } from "notedock:plugin/client@1.0.0";
import { Database } from "notedock:plugin/sqlite@1.0.0";

import { query, statement } from "./cache.js";
import { messageOf } from "./errors.js";
import { checkLonePage, readEntry } from "./folder.js";
import { indexText, TOKENIZER } from "./terms.js";
import { isJson } from "./uris.js";

/** @import { Entry, Folder } from "notedock:plugin/files@1.0.0" */
/** @import { Note } from "./note.js" */

/**
 * @typedef {object} Row
 * @property {string} path
 * @property {string} [revision] Without one, the file is tried again at the next walk.
 * @property {string} [problem]
 * @property {Note} [note]
 * @property {number | bigint} [modifiedMs]
 */

const INDEXED_CHARS = 200_000;
const BATCH_CHARS = 200_000;
const BATCH_FILES = 200;

// A file with no title is trashed, or is not a note.
const SCHEMA = [
  `CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY, path TEXT UNIQUE, revision TEXT,
    problem TEXT, title TEXT, modified_ms INTEGER, text TEXT)`,
  "CREATE INDEX IF NOT EXISTS newest ON files (modified_ms DESC, path)",
  `CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5(title, text,
    content='', contentless_delete=1, tokenize="${TOKENIZER}")`,
  "CREATE TABLE IF NOT EXISTS journals (name TEXT UNIQUE, position INTEGER)",
];

/**
 * The cache, once it describes all of the folder.
 * @param {Folder} folder
 */
export function openIndex(folder) {
  const cache = Database.cache();
  if (query(cache, "SELECT 1 FROM sqlite_schema WHERE name = 'journals'").length === 0) {
    cache.execute(SCHEMA.map((sql) => statement(sql)));
  }
  if (unseenPosition(cache, folder) === undefined) return cache;
  while (!cache.lock(1000)) progress(0, undefined, "Waiting for the Keep notes to be indexed");
  // The call that held the lock may have done the work.
  const position = unseenPosition(cache, folder);
  if (position !== undefined) {
    update(cache, folder);
    cache.execute([
      statement("REPLACE INTO journals VALUES (?, ?)", [[folder.journal(), position]]),
      statement("DELETE FROM journals WHERE rowid < (SELECT max(rowid) - 100 FROM journals)"),
    ]);
  }
  cache.unlock();
  return cache;
}

/**
 * The journal's position, if the folder may have changed since it was last indexed.
 * @param {Database} cache
 * @param {Folder} folder
 */
function unseenPosition(cache, folder) {
  const [seen] = query(cache, "SELECT position FROM journals WHERE name = ?", folder.journal());
  const news = folder.changes(seen?.[0]);
  return news.changes?.length === 0 ? undefined : news.position;
}

/**
 * Each batch is committed with its revisions, so an interrupted run resumes.
 * @param {Database} cache
 * @param {Folder} folder
 */
function update(cache, folder) {
  const known = revisions(cache);
  const { entries, skipped } = walk(folder);
  const stale = entries.filter((entry) => known.get(entry.path) !== String(entry.revision));
  for (const entry of entries) known.delete(entry.path);
  cache.execute([...removals([...known.keys()]), ...replacements(skipped)]);
  let batch = [];
  let chars = 0;
  for (const [number, entry] of stale.entries()) {
    const row = read(folder, entry);
    batch.push(row);
    chars += row.note?.text.length ?? 0;
    if (batch.length === BATCH_FILES || chars > BATCH_CHARS || number === stale.length - 1) {
      cache.submit(replacements(batch));
      progress(number + 1, stale.length, "Indexing Keep notes");
      batch = [];
      chars = 0;
    }
  }
}

/** @param {Database} cache */
function revisions(cache) {
  /** @type {Map<string, string | undefined>} */
  const known = new Map();
  const sql = "SELECT path, revision FROM files WHERE path > ? ORDER BY path LIMIT 2000";
  for (
    let rows = query(cache, sql, "");
    rows.length > 0;
    rows = query(cache, sql, rows[rows.length - 1][0])
  ) {
    for (const [path, revision] of rows) known.set(path, revision);
  }
  return known;
}

/**
 * The JSON files, and the HTML pages that are not just their twins.
 * @param {Folder} folder
 */
function walk(folder) {
  /** @type {Map<string, Entry>} */
  const found = new Map();
  /** @type {Map<string, Row>} */
  const skipped = new Map();
  let after;
  do {
    const page = folder.walk("", after);
    for (const entry of page.entries) found.set(entry.path, entry);
    for (const { path, reason } of page.skipped)
      skipped.set(path, { path, problem: `skipped ${path}: ${reason}` });
    after = page.next;
    progress(0, undefined, "Looking for Keep notes");
  } while (after !== undefined);
  const entries = [...found.values()].filter(
    ({ path }) =>
      isJson(path) || (path.endsWith(".html") && !found.has(`${path.slice(0, -4)}json`)),
  );
  return { entries, skipped: [...skipped.values()] };
}

/**
 * @param {Folder} folder
 * @param {Entry} entry
 * @returns {Row}
 */
function read(folder, entry) {
  const { path } = entry;
  const revision = String(entry.revision);
  try {
    if (!isJson(path)) {
      checkLonePage(folder, entry);
      return { path, revision };
    }
    const note = readEntry(folder, entry);
    if (note.trashed) return { path, revision };
    const cut = note.text.length > INDEXED_CHARS;
    if (cut) note.text = note.text.slice(0, INDEXED_CHARS).toWellFormed();
    const problem = cut
      ? `only the first ${INDEXED_CHARS} characters of ${path} are searched.`
      : undefined;
    return {
      path,
      revision,
      problem,
      note,
      modifiedMs: note.modifiedMs ?? entry.modifiedNs / 1_000_000n,
    };
  } catch (error) {
    const problem = messageOf(error);
    log("warning", problem);
    return { path, problem };
  }
}

/** @param {string[]} paths */
function removals(paths) {
  const runs = paths.map((path) => [path]);
  return [
    statement("DELETE FROM terms WHERE rowid = (SELECT id FROM files WHERE path = ?)", runs),
    statement("DELETE FROM files WHERE path = ?", runs),
  ];
}

/** @param {Row[]} rows */
function replacements(rows) {
  return [
    ...removals(rows.map((row) => row.path)),
    statement(
      "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?)",
      rows.map((row) => [
        row.path,
        row.revision,
        row.problem,
        row.note?.title,
        row.modifiedMs,
        row.note?.text,
      ]),
    ),
    statement(
      "INSERT INTO terms (rowid, title, text) SELECT id, ?, ? FROM files WHERE path = ?",
      rows.flatMap(({ path, note }) =>
        note
          ? [[indexText([note.title, ...note.labels].join(" ")), indexText(note.text), path]]
          : [],
      ),
    ),
  ];
}
