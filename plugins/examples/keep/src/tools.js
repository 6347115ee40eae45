// The tools, which give the same as the resources, for clients that cannot read those.

import { get as setting } from "notedock:plugin/settings@1.0.0";

import { Failure } from "./errors.js";
import { openFolder, readNote } from "./folder.js";
import { isoTime } from "./note.js";
import { Search } from "./search.js";
import { boundary } from "./snippets.js";
import { SCHEME, toPath, toUri } from "./uris.js";

const PAGE_CHARS = 16_000;
const DAY_MS = 86_400_000;
const OFFSET = { type: "integer", minimum: 0, maximum: 2 ** 31, default: 0 };

const TOOLS = [
  {
    name: "search_keep_notes",
    description:
      "Searches Google Keep notes, lists, labels and links, best first. With no query, lists them, newest first.",
    properties: {
      query: { type: "string", description: "Words or a question, in any language." },
      days: {
        type: "integer",
        minimum: 1,
        maximum: 36_500,
        description: "Only notes edited in the last so many days.",
      },
      limit: { type: "integer", minimum: 1, maximum: 50, default: 10 },
      offset: { ...OFFSET, description: "How many hits to skip." },
    },
    required: [],
    run: search,
  },
  {
    name: "read_keep_note",
    description: "Reads a Google Keep note as Markdown. A long one comes in pages.",
    properties: {
      id: { type: "string", description: "A hit's id or URI." },
      offset: { ...OFFSET, description: "The nextOffset of the page before." },
    },
    required: ["id"],
    run: read,
  },
];

/** @type {typeof import("notedock:plugin/tools@1.0.0")} */
export const tools = {
  listTools: () =>
    TOOLS.map(({ name, description, properties, required }) => ({
      label: { name, description },
      inputSchema: JSON.stringify({
        type: "object",
        properties,
        required,
        additionalProperties: false,
      }),
      readOnly: true,
      destructive: false,
    })),

  callTool(name, json) {
    const tool = TOOLS.find((candidate) => candidate.name === name);
    if (!tool) throw new Failure("not-found", `there is no tool ${name}.`);
    return { content: [], structured: JSON.stringify(tool.run(JSON.parse(json))) };
  },
};

/** The host translates URIs for a renamed scheme, but not those inside JSON. */
function scheme() {
  return setting("scheme") ?? SCHEME;
}

/** @param {{ query?: string, days?: number, limit?: number, offset?: number }} given */
function search({ query, days, limit = 10, offset }) {
  const folder = openFolder();
  const found = new Search(folder, query, days && Date.now() - days * DAY_MS);
  const hits = found.page(limit, offset).map(({ path, title, modifiedMs }) => ({
    id: path,
    uri: toUri(path, scheme()),
    title,
    snippet: found.snippet(path),
    lastModified: isoTime(Number(modifiedMs)),
  }));
  const warnings = found.problems();
  if (folder.narrowed()) warnings.push("the client's roots leave out a part of the folder.");
  return { total: found.total(), hits, warnings };
}

/** @param {{ id: string, offset?: number }} given */
function read({ id, offset = 0 }) {
  const path = toPath(id, scheme());
  const { title, markdown } = readNote(path);
  if (offset >= markdown.length) {
    throw new Failure(
      "invalid-argument",
      `offset ${offset} is past the end of ${path}. Start again from 0.`,
    );
  }
  const end = boundary(markdown, offset + PAGE_CHARS);
  return {
    id: path,
    uri: toUri(path, scheme()),
    title,
    text: markdown.slice(boundary(markdown, offset), end),
    nextOffset: end < markdown.length ? end : undefined,
  };
}
