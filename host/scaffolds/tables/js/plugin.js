// A notedock source of tables. It only parses: the host keeps the rows and runs SQL.

import { Folder } from "notedock:plugin/files@1.2.0";
import { decode } from "notedock:plugin/text@1.2.0";

const NEED = "timesheets";
const REASON = "Reads the .hours files in it.";

/**
 * An error skips this file alone. The host names the file, and gives the reason.
 * @param {string} line
 * @param {number} number
 * @returns {import("notedock:plugin/table-source@1.2.0").Row}
 */
function parseRow(line, number) {
  const [, day, hours, work] = line.trim().match(/^(\S+) (\d+(?:\.\d+)?) (.+)$/) ?? [];
  if (!day) {
    throw { tag: "invalid-argument", val: `line ${number} is not a day, hours and work` };
  }
  return {
    number,
    cells: [
      { tag: "text", val: day },
      { tag: "real", val: Number(hours) },
      { tag: "text", val: work },
    ],
  };
}

// componentize-js finds each export by the name of its WIT interface.
/** @type {typeof import("notedock:plugin/manifest@1.2.0")} */
export const manifest = {
  describe: () => ({
    name: "plugin-name",
    version: "0.1.0",
    description: "Gives timesheets as tables.",
    uriPrefixes: [],
    needs: [{ kind: "folder", name: NEED, reason: REASON, required: true, writes: false }],
  }),
};

/** @type {typeof import("notedock:plugin/table-source@1.2.0")} */
export const tableSource = {
  listOrigins: () => ({ tag: "files", val: [{ need: NEED, extensions: ["hours"] }] }),

  readTables(_need, path) {
    const lines = decode(Folder.open(NEED).read(path), undefined).text.split("\n");
    const rows = lines.flatMap((line, index) => (line.trim() ? [parseRow(line, index + 1)] : []));
    return {
      tables: [
        {
          name: path.slice(path.lastIndexOf("/") + 1, path.lastIndexOf(".")),
          columns: [
            { name: "day", kind: "date" },
            { name: "hours", kind: "real" },
            { name: "work", kind: "text" },
          ],
          rows,
          notes: [],
          notices: [],
          isCombinable: true,
        },
      ],
      startsAgain: false,
    };
  },
};
