// The plugin's exports. componentize-js finds each by the name of its WIT interface.

import { Failure } from "./errors.js";
import { NEED, openFolder, readNote } from "./folder.js";
import { openIndex } from "./index.js";
import { isoTime } from "./note.js";
import { Search } from "./search.js";
import { isJson, toPath, toUri } from "./uris.js";

export { tools } from "./tools.js";

const MARKDOWN = "text/markdown";
const PAGE_ITEMS = 200;

/** @type {typeof import("notedock:plugin/manifest@1.0.0")} */
export const manifest = {
  describe: () => ({
    name: "keep",
    version: "1.0.0",
    description: "Searches a Google Keep export from Takeout and reads its notes as Markdown.",
    uriPrefixes: [toUri("")],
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

/** @type {typeof import("notedock:plugin/resources@1.0.0")} */
export const resources = {
  listResources(cursor) {
    if (cursor !== undefined && !/^\d{1,9}$/.test(cursor)) {
      throw new Failure("invalid-argument", "the cursor is unknown. List again without it.");
    }
    const offset = Number(cursor ?? 0);
    const found = new Search(openFolder()).page(PAGE_ITEMS + 1, offset);
    const items = found.slice(0, PAGE_ITEMS).map(({ path, title, modifiedMs }) => {
      const extra = JSON.stringify({ annotations: { lastModified: isoTime(Number(modifiedMs)) } });
      return { uri: toUri(path), label: { name: path, title, extra }, mimeType: MARKDOWN };
    });
    return { items, next: found.length > PAGE_ITEMS ? String(offset + PAGE_ITEMS) : undefined };
  },

  listTemplates() {
    const description =
      "A Google Keep note as Markdown. The id is the path of its JSON file in the folder.";
    const label = { name: "keep-note", title: "Keep note", description };
    return [{ uri: `${toUri("")}{id}`, label, mimeType: MARKDOWN }];
  },

  readResource: (uri) => [
    { uri, mimeType: MARKDOWN, body: { tag: "text", val: readNote(toPath(uri)).markdown } },
  ],
};

/** @type {typeof import("notedock:plugin/note-source@1.0.0")} */
export const noteSource = {
  search(query, limit, modifiedAfterMs) {
    const found = new Search(openFolder(), query, modifiedAfterMs);
    return found.page(limit).map(({ path, title, modifiedMs }) => ({
      uri: toUri(path),
      title,
      snippet: found.snippet(path),
      modifiedMs,
    }));
  },
};

/** @type {typeof import("notedock:plugin/watcher@1.0.0")} */
export const watcher = {
  changed(_need, first, changes) {
    const notes = changes.filter((change) => isJson(change.path));
    // Indexing now spares the next search the wait.
    if (first || notes.length > 0) openIndex(openFolder());
    // An edit can move a note into the trash or out of it, so any change may change the list.
    return {
      updatedUris: notes.map((change) => toUri(change.path)),
      listChanged: notes.length > 0,
    };
  },
};
