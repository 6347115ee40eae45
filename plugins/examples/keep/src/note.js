// Reads one JSON file of a Keep export as a title, Markdown and the text to search.

import { Failure } from "./errors.js";
import { oneLine } from "./snippets.js";

const TITLE_CHARS = 200;
const FIRST_LINE_CHARS = 60;
const LAST_DATE_MS = Date.UTC(9999, 11, 31);
// No field is in every note: one with only a drawing has no text, and some have no times.
const MARKS = ["isTrashed", "textContent", "listContent", "userEditedTimestampUsec"];

/**
 * @typedef {object} Note
 * @property {string} title
 * @property {string[]} labels
 * @property {string} markdown
 * @property {string} text
 * @property {boolean} trashed
 * @property {number | undefined} modifiedMs
 */

/**
 * @param {string} path
 * @param {Uint8Array} bytes
 * @returns {Note}
 */
export function parse(path, bytes) {
  const note = load(path, bytes);
  const body = text(note.textContent).trimEnd();
  const items = objects(note.listContent).filter((item) => line(item.text));
  const links = objects(note.annotations).filter((link) => line(link.url));
  const attachments = objects(note.attachments).filter((file) => line(file.filePath));
  const labels = objects(note.labels)
    .map((label) => line(label.name))
    .filter(Boolean);
  const createdMs = milliseconds(note.createdTimestampUsec);
  const modifiedMs = milliseconds(note.userEditedTimestampUsec) ?? createdMs;

  const lines = [
    body,
    ...items.map((item) => line(item.text)),
    ...links.flatMap((link) => [link.title, link.description, link.url].map(line)),
  ];
  const searched = lines.filter(Boolean).join("\n").trim();
  const ownTitle = oneLine(text(note.title), TITLE_CHARS);
  const fileName = path.slice(path.lastIndexOf("/") + 1, path.lastIndexOf("."));

  const facts = {
    Labels: labels.join(", "),
    State: [note.isPinned && "pinned", note.isArchived && "archived"].filter(Boolean).join(", "),
    "Shared with": objects(note.sharees)
      .map((sharee) => line(sharee.email))
      .filter(Boolean)
      .join(", "),
    Created: createdMs && isoTime(createdMs),
    Edited: modifiedMs && isoTime(modifiedMs),
  };
  const parts = [
    ownTitle && `# ${line(note.title)}`,
    body,
    items.map((item) => `- [${item.isChecked ? "x" : " "}] ${line(item.text)}`).join("\n"),
    section("Links", links.map(describeLink)),
    section("Attachments", attachments.map(describeAttachment)),
    section(
      "Details",
      Object.entries(facts).flatMap(([name, value]) => (value ? `${name}: ${value}` : [])),
    ),
  ];
  return {
    title: ownTitle || oneLine(searched.split("\n", 1)[0], FIRST_LINE_CHARS) || fileName,
    labels,
    markdown: `${parts.filter(Boolean).join("\n\n")}\n`,
    text: searched,
    trashed: note.isTrashed === true,
    modifiedMs,
  };
}

/** @param {number} ms */
export function isoTime(ms) {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, "Z");
}

/**
 * @param {string} path
 * @param {Uint8Array} bytes
 */
function load(path, bytes) {
  const json = new TextDecoder().decode(bytes);
  let value;
  try {
    // Other products' files are left unparsed: they can fill the engine's small heap.
    value = MARKS.some((mark) => json.includes(`"${mark}"`)) && JSON.parse(json);
  } catch (error) {
    throw new Failure(
      "other",
      `cannot read ${path}: it is not valid JSON (${error}). Unpack the export again.`,
    );
  }
  const [note] = objects([value]);
  if (note && MARKS.some((mark) => mark in note)) return note;
  throw new Failure(
    "other",
    `${path} is not a Keep note. Move it out, or grant only the export's Keep folder.`,
  );
}

/**
 * @param {string} heading
 * @param {string[]} items
 */
function section(heading, items) {
  return items.length > 0 ? `## ${heading}\n\n- ${items.join("\n- ")}` : "";
}

/** @param {Record<string, unknown>} link */
function describeLink(link) {
  const label = (line(link.title) || line(link.url)).replace(/[\\[\]]/g, "\\$&");
  const target = line(link.url).replace(/[ <>\\]/g, encodeURIComponent);
  return [`[${label}](<${target}>)`, line(link.description)].filter(Boolean).join(": ");
}

/** @param {Record<string, unknown>} file */
function describeAttachment(file) {
  return line(file.mimetype)
    ? `${line(file.filePath)} (${line(file.mimetype)})`
    : line(file.filePath);
}

/**
 * Keep counts microseconds. A time of 0 stands for none.
 * @param {unknown} microseconds
 */
function milliseconds(microseconds) {
  if (typeof microseconds !== "number" && typeof microseconds !== "string") return undefined;
  const ms = Math.floor(Number(microseconds) / 1000);
  return ms > 0 && ms < LAST_DATE_MS ? ms : undefined;
}

/**
 * JSON can spell half of a surrogate pair, which no WIT string can hold.
 * @param {unknown} value
 */
function text(value) {
  return typeof value === "string" ? value.toWellFormed() : "";
}

/** @param {unknown} value */
function line(value) {
  return oneLine(text(value), Infinity);
}

/**
 * @param {unknown} value
 * @returns {Record<string, unknown>[]}
 */
function objects(value) {
  return Array.isArray(value)
    ? value.filter((item) => typeof item === "object" && item !== null)
    : [];
}
