// The plugin's exports. componentize-js finds each by the name of its WIT interface.

import { Folder } from "notedock:plugin/files@1.2.0";
import { decode } from "notedock:plugin/text@1.2.0";

import { Failure, payloadOf } from "./errors.js";
import { parse, PREFIX } from "./note.js";

const NEED = "takeout";
// Keep's notes are far smaller, but other products in the same export are not.
const MAX_FILE_MIB = 4;

/** @type {typeof import("notedock:plugin/manifest@1.2.0")} */
export const manifest = {
  describe: () => ({
    name: "keep",
    version: "2.0.0",
    description: "Makes a Google Keep export from Takeout searchable, and readable as Markdown.",
    uriPrefixes: [PREFIX],
    needs: [
      {
        kind: "folder",
        name: NEED,
        reason: "To search and read the Keep notes in the unpacked export.",
        required: true,
        writes: false,
      },
    ],
  }),
};

/** @type {typeof import("notedock:plugin/document-source@1.2.0")} */
export const documentSource = {
  listContents: () => ({
    tag: "files",
    val: [{ need: NEED, extensions: ["json", "html"], settingsFiles: [] }],
  }),

  parse(_need, paths) {
    /** @type {Folder | undefined} */
    let folder;
    return paths.map((path) => {
      // An error that is thrown from here would end the whole batch.
      try {
        folder ??= Folder.open(NEED);
        const read = /\.json$/i.test(path) ? readNote : checkPage;
        return { tag: "ok", val: read(folder, path) };
      } catch (error) {
        return { tag: "err", val: payloadOf(error) };
      }
    });
  },
};

/**
 * @param {Folder} folder
 * @param {string} path
 */
function readNote(folder, path) {
  if (!isTooLarge(folder, path)) {
    const { text, notice } = decode(folder.read(path), "utf-8");
    const documents = parse(path, text);
    for (const { details } of documents) {
      if (details) details.extra = JSON.stringify({ notice });
    }
    return documents;
  }
  throw new Failure(
    "too-large",
    `it is over ${MAX_FILE_MIB} MiB, too large for a Keep note. Grant only the export's Keep folder.`,
  );
}

/**
 * A page gives no documents. It is an error if it is the only form of a note, as in old exports.
 * @param {Folder} folder
 * @param {string} path
 */
function checkPage(folder, path) {
  if (exists(folder, path.replace(/html$/i, "json")) || isTooLarge(folder, path)) return [];
  if (!decode(folder.read(path), "utf-8").text.includes('<div class="note')) return [];
  throw new Failure("other", "it has no .json twin, so it is not read. Export from Takeout again.");
}

/**
 * @param {Folder} folder
 * @param {string} path
 */
function isTooLarge(folder, path) {
  return folder.stat(path).size > MAX_FILE_MIB * 2 ** 20;
}

/**
 * @param {Folder} folder
 * @param {string} path
 */
function exists(folder, path) {
  try {
    folder.stat(path);
    return true;
  } catch (error) {
    return payloadOf(error).tag !== "not-found";
  }
}
