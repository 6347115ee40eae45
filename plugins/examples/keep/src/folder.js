// Opens the granted folder and reads notes from it.

import { Folder } from "notedock:plugin/files@1.0.0";

import { Failure } from "./errors.js";
import { parse } from "./note.js";

/** @import { Entry } from "notedock:plugin/files@1.0.0" */

export const NEED = "takeout";

// Keep's notes are far smaller, but other products in the same export are not.
const MAX_FILE_MIB = 4;

/** Throws the host's `denied`, which says whether the grant or the roots are the cause. */
export function openFolder() {
  return Folder.open(NEED);
}

/**
 * @param {Folder} folder
 * @param {Entry} entry
 */
export function readEntry(folder, { path, size }) {
  if (size > MAX_FILE_MIB * 2 ** 20) {
    const advice = "Grant only the export's Keep folder.";
    throw new Failure(
      "too-large",
      `${path} is over ${MAX_FILE_MIB} MiB, too large for a Keep note. ${advice}`,
    );
  }
  return parse(path, folder.read(path));
}

/** @param {string} path */
export function readNote(path) {
  const folder = openFolder();
  const note = readEntry(folder, folder.stat(path));
  if (note.trashed) {
    throw new Failure(
      "not-found",
      `${path} is in Keep's trash. Restore it there, and export again.`,
    );
  }
  return note;
}

/**
 * Throws if a page with no JSON twin is a note, as in old exports, and not the export's overview.
 * @param {Folder} folder
 * @param {Entry} entry
 */
export function checkLonePage(folder, { path, size }) {
  if (size > MAX_FILE_MIB * 2 ** 20) return;
  if (new TextDecoder().decode(folder.read(path)).includes('<div class="note')) {
    throw new Failure(
      "other",
      `${path} has no .json twin, so it is not read. Export from Takeout again.`,
    );
  }
}
