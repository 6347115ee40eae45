// A notedock source for a service. It only says what has changed: the host does the rest.

import { origins } from "notedock:plugin/settings@1.2.0";
import { send } from "notedock:plugin/web@1.2.0";

const PREFIX = "page://plugin-name/";

/**
 * If the host refuses the request, `send` throws an error that says why.
 * @typedef {{ id: string, version: string, title: string, text?: string }} Page
 * @param {string | undefined} cursor
 * @returns {{ pages: Page[], cursor: string, more: boolean }}
 */
function changesSince(cursor) {
  const [origin] = origins("api");
  if (!origin) {
    throw { tag: "denied", val: "no origin is granted" };
  }
  const url = `${origin}/changes?since=${encodeURIComponent(cursor ?? "")}`;
  const response = send({ method: "GET", url, headers: [], body: new Uint8Array() });
  if (response.status !== 200) {
    throw { tag: "other", val: `the service answered with status ${response.status}` };
  }
  return JSON.parse(new TextDecoder().decode(response.body));
}

// componentize-js finds each export by the name of its WIT interface.
/** @type {typeof import("notedock:plugin/manifest@1.2.0")} */
export const manifest = {
  describe: () => ({
    name: "plugin-name",
    version: "0.1.0",
    description: "Makes a service's pages searchable.",
    uriPrefixes: [PREFIX],
    needs: [
      { kind: "http", name: "api", reason: "Reads the pages.", required: true, writes: false },
      { kind: "credential", name: "token", reason: "Signs in.", required: false, writes: false },
    ],
  }),
};

/** @type {typeof import("notedock:plugin/change-feed@1.2.0")} */
export const changeFeed = {
  readChanges(since) {
    const { pages, cursor, more } = changesSince(since);
    const changes = pages.map(({ id, version, title, text }) => {
      const uri = PREFIX + encodeURIComponent(id);
      const documents = text === undefined ? [] : [{ uri, title, sections: [{ text }], tags: [] }];
      return { id, revision: version, documents };
    });
    return { changes, cursor, refreshSeconds: more ? undefined : 60, listsAll: false };
  },
};

// The host uses this only after a new credential, to drop the pages that it no longer reaches.
/** @type {typeof import("notedock:plugin/document-source@1.2.0")} */
export const documentSource = {
  listContents(since) {
    const { pages, cursor, more } = changesSince(since);
    const present = pages.filter((page) => page.text !== undefined);
    const items = present.map(({ id, version }) => ({ id, revision: version }));
    return { tag: "items", val: { items, next: more ? cursor : undefined } };
  },

  parse: (_need, ids) =>
    ids.map(() => ({
      tag: "err",
      val: { tag: "unsupported", val: "this service cannot give a single page" },
    })),
};
