// Answers searches and listings from the index.

import { query } from "./cache.js";
import { Failure } from "./errors.js";
import { openIndex } from "./index.js";
import { snippet } from "./snippets.js";
import { matchExpression, MAX_QUERY_CHARS, queryTerms } from "./terms.js";

/** @import { Folder } from "notedock:plugin/files@1.0.0" */

const ANY_TIME = Number.MIN_SAFE_INTEGER;

/** The notes that match, best first. With no words, all of them, newest first. */
export class Search {
  /**
   * @param {Folder} folder
   * @param {number | bigint} afterMs
   */
  constructor(folder, words = "", afterMs = ANY_TIME) {
    if (words.length > MAX_QUERY_CHARS) {
      throw new Failure(
        "invalid-argument",
        `the query is over ${MAX_QUERY_CHARS} characters. Use fewer words.`,
      );
    }
    this.cache = openIndex(folder);
    this.terms = queryTerms(words);
    /** @type {import("./cache.js").Parameter[]} */
    this.parameters = [afterMs];
    this.source = "files WHERE files.title IS NOT NULL AND modified_ms > ?";
    this.order = "modified_ms DESC, path";
    if (words.trim()) {
      this.parameters.push(matchExpression(this.terms));
      this.source = `terms CROSS JOIN ${this.source} AND id = terms.rowid AND terms MATCH ?`;
      this.order = `bm25(terms, 5, 1), ${this.order}`;
    }
  }

  total() {
    return Number(
      query(this.cache, `SELECT count(*) FROM ${this.source}`, ...this.parameters)[0][0],
    );
  }

  /**
   * @param {number} limit
   * @returns {{ path: string, title: string, modifiedMs: bigint }[]}
   */
  page(limit, offset = 0) {
    const sql = `SELECT path, files.title, modified_ms FROM ${this.source} ORDER BY ${this.order} LIMIT ? OFFSET ?`;
    const rows = query(this.cache, sql, ...this.parameters, limit, offset);
    return rows.map(([path, title, modifiedMs]) => ({ path, title, modifiedMs }));
  }

  /** @param {string} path */
  snippet(path) {
    return snippet(
      query(this.cache, "SELECT text FROM files WHERE path = ?", path)[0][0],
      this.terms,
    );
  }

  /**
   * Why files are missing from the index: the first few, and how many more.
   * @returns {string[]}
   */
  problems() {
    const sql =
      "SELECT problem, count(*) OVER () FROM files WHERE problem IS NOT NULL ORDER BY path LIMIT 5";
    const rows = query(this.cache, sql);
    const more = Number(rows[0]?.[1] ?? 0) - rows.length;
    return [...rows.map(([problem]) => problem), ...(more > 0 ? [`and ${more} more.`] : [])];
  }
}
