// A notedock source. It only parses: the host walks the folder, indexes and searches.

import { Folder } from "notedock:plugin/files@1.2.0";
import { decode } from "notedock:plugin/text@1.2.0";

const NEED = "texts";
const PREFIX = "text://plugin-name/";
const REASON = "Reads the .txt files in it.";

/**
 * An error skips this file alone, if it is returned and not thrown. The host names the file.
 * @param {Folder} folder
 * @param {string} path
 * @returns {ReturnType<typeof documentSource.parse>[number]}
 */
function parseFile(folder, path) {
  let decoded;
  try {
    decoded = decode(folder.read(path), undefined);
  } catch (error) {
    // The host's errors have a payload.
    return { tag: "err", val: Object(error).payload };
  }
  const paragraphs = decoded.text.replaceAll("\r\n", "\n").match(/.*?\n\n|.+/gs) ?? [];
  const sections = paragraphs.map((text, index) => ({ text, place: `paragraph ${index + 1}` }));
  const uri = PREFIX + path.split("/").map(encodeURIComponent).join("/");
  const title = path.slice(path.lastIndexOf("/") + 1, path.lastIndexOf("."));
  const details = {
    titleKind: /** @type {const} */ ("name"),
    aliases: [],
    links: [],
    tasks: [],
    keys: [],
    frontMatterLines: 0,
    unsearchable: false,
    // If the encoding was guessed, replies that show this document say so.
    extra: JSON.stringify({ notice: decoded.notice }),
  };
  return { tag: "ok", val: [{ uri, title, sections, tags: [], details }] };
}

// componentize-js finds each export by the name of its WIT interface.
/** @type {typeof import("notedock:plugin/manifest@1.2.0")} */
export const manifest = {
  describe: () => ({
    name: "plugin-name",
    version: "0.1.0",
    description: "Makes text files searchable.",
    uriPrefixes: [PREFIX],
    needs: [{ kind: "folder", name: NEED, reason: REASON, required: true, writes: false }],
  }),
};

/** @type {typeof import("notedock:plugin/document-source@1.2.0")} */
export const documentSource = {
  listContents: () => ({
    tag: "files",
    val: [{ need: NEED, extensions: ["txt"], settingsFiles: [] }],
  }),

  parse(_need, paths) {
    const folder = Folder.open(NEED);
    return paths.map((path) => parseFile(folder, path));
  },
};
