// Plain JavaScript values in and out of the host's SQLite.

/** @import { Database, Statement, Value } from "notedock:plugin/sqlite@1.0.0" */
/** @typedef {string | number | bigint | undefined} Parameter */

/**
 * The rows, which the SQL must limit to what fits one result. Integers come as `bigint`.
 * @param {Database} cache
 * @param {string} sql
 * @param {Parameter[]} parameters
 * @returns {any[][]}
 */
export function query(cache, sql, ...parameters) {
  const table = cache.query(sql, parameters.map(toValue), 2 ** 31 - 1);
  return table.rows.map((row) => row.map((cell) => ("val" in cell ? cell.val : undefined)));
}

/**
 * @param {string} sql
 * @param {Parameter[][]} runs
 * @returns {Statement}
 */
export function statement(sql, runs = [[]]) {
  return { sql, runs: runs.map((run) => run.map(toValue)) };
}

/**
 * @param {Parameter} parameter
 * @returns {Value}
 */
function toValue(parameter) {
  if (parameter === undefined) return { tag: "null" };
  if (typeof parameter === "string") return { tag: "text", val: parameter };
  return { tag: "integer", val: BigInt(parameter) };
}
