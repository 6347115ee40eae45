// A notedock source. It only parses: the host walks the folder, indexes and searches.

import { Folder } from "notedock:plugin/files@1.2.0";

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
  let text;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(folder.read(path));
  } catch (error) {
    // The host's errors have a payload, and the decoder's do not.
    const { payload } = Object(error);
    if (payload) return { tag: "err", val: payload };
  }
  if (text === undefined || text.includes("\0")) {
    return { tag: "err", val: { tag: "other", val: "it is not UTF-8 text. Save it as UTF-8." } };
  }
  const paragraphs = text.replaceAll("\r\n", "\n").match(/.*?\n\n|.+/gs) ?? [];
  const sections = paragraphs.map((text, index) => ({ text, place: `paragraph ${index + 1}` }));
  const uri = PREFIX + path.split("/").map(encodeURIComponent).join("/");
  const title = path.slice(path.lastIndexOf("/") + 1, path.lastIndexOf("."));
  return { tag: "ok", val: [{ uri, title, sections, tags: [] }] };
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
