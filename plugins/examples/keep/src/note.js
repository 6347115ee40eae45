// Reads one JSON file of a Keep export as a document.

import { Failure } from "./errors.js";

/** @import { Document, Section, TitleKind } from "notedock:plugin/documents@1.2.0" */
/** @typedef {Record<string, unknown>} Json */

export const PREFIX = "keep://";

const TITLE_CHARS = 200;
const FIRST_LINE_CHARS = 60;
const LAST_DATE_MS = Date.UTC(9999, 11, 31);
// No field is in every note: one with only a drawing has no text, and some have no times.
const MARKS = ["isTrashed", "textContent", "listContent", "userEditedTimestampUsec"];

/**
 * The note in the file, or none if it is in Keep's trash.
 * @param {string} path
 * @param {string} json
 * @returns {Document[]}
 */
export function parse(path, json) {
  const note = load(json);
  if (note.isTrashed === true) return [];
  const body = text(note.textContent).trimEnd();
  const items = objects(note.listContent)
    .map((item) => ({ text: line(item.text), done: Boolean(item.isChecked) }))
    .filter((item) => item.text);
  const links = objects(note.annotations).filter((link) => line(link.url));
  const attachments = objects(note.attachments).filter((file) => line(file.filePath));
  const labels = column(note.labels, "name");
  const createdMs = milliseconds(note.createdTimestampUsec);
  const modifiedMs = milliseconds(note.userEditedTimestampUsec) ?? createdMs;
  const fields = {
    pinned: Boolean(note.isPinned),
    archived: Boolean(note.isArchived),
    color: line(note.color).toLowerCase() || undefined,
    shared: column(note.sharees, "email"),
    created: createdMs && isoTime(createdMs),
    edited: modifiedMs && isoTime(modifiedMs),
  };
  const facts = Object.entries({
    Labels: labels.join(", "),
    State: [fields.pinned && "pinned", fields.archived && "archived"].filter(Boolean).join(", "),
    "Shared with": fields.shared.join(", "),
    Created: fields.created,
    Edited: fields.edited,
  }).flatMap(([name, value]) => (value ? `${name}: ${value}` : []));

  const ownTitle = line(note.title);
  const prose = paragraphs([ownTitle && `# ${ownTitle}`, body]);
  const checklist = items.map((item) => `- [${item.done ? "x" : " "}] ${item.text}`).join("\n");
  // An empty line stands between the prose and the list.
  const firstTaskLine = prose ? prose.split("\n").length + 2 : 1;
  const sections = spaced([
    { text: paragraphs([prose, checklist]) },
    { heading: "Links", text: list("Links", links.map(describeLink)) },
    { heading: "Attachments", text: list("Attachments", attachments.map(describeAttachment)) },
    // Nearly every note has this one, so its heading should add no weight.
    { text: list("Details", facts) },
  ]);

  const starts = [
    line(body.trimStart().split("\n", 1)[0]),
    items[0]?.text,
    ...[links[0]?.title, links[0]?.description, links[0]?.url].map(line),
  ];
  const [title, titleKind] = chooseTitle(ownTitle, starts.find(Boolean), path);
  const details = {
    titleKind,
    aliases: [],
    links: [],
    tasks: items.map((item, index) => ({ ...item, line: firstTaskLine + index })),
    keys: [],
    createdMs: createdMs === undefined ? undefined : BigInt(createdMs),
    frontMatterLines: 0,
    unsearchable: false,
  };
  const document = {
    uri: toUri(path),
    title,
    sections,
    modifiedMs: modifiedMs === undefined ? undefined : BigInt(modifiedMs),
    tags: labels,
    fields: JSON.stringify(fields),
    details,
  };
  return [document];
}

/** @param {string} json */
function load(json) {
  let value;
  try {
    // Other products' files are left unparsed: they can fill the engine's small heap.
    value = MARKS.some((mark) => json.includes(`"${mark}"`)) && JSON.parse(json);
  } catch (error) {
    throw new Failure("other", `it is not valid JSON (${line(`${error}`)}). Unpack it again.`);
  }
  const [note] = objects([value]);
  if (note && MARKS.some((mark) => mark in note)) return note;
  throw new Failure(
    "other",
    "it is not a Keep note. Move it out, or grant only the export's Keep folder.",
  );
}

/**
 * @param {string} ownTitle
 * @param {string | undefined} firstLine
 * @param {string} path
 * @returns {[string, TitleKind]}
 */
function chooseTitle(ownTitle, firstLine, path) {
  if (ownTitle) return [shorten(ownTitle, TITLE_CHARS), "name"];
  // Takeout names an untitled note's file after its time, which says nothing about the note.
  if (!firstLine) return [path.slice(path.lastIndexOf("/") + 1, path.lastIndexOf(".")), "excerpt"];
  const title = shorten(firstLine, FIRST_LINE_CHARS);
  return [title, title === firstLine ? "first-line" : "excerpt"];
}

/**
 * @param {string} title
 * @param {number} length
 */
function shorten(title, length) {
  if (title.length <= length) return title;
  // The cut may fall inside a surrogate pair.
  return `${title.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** @param {string} path */
function toUri(path) {
  // Parentheses would end a Markdown link that cites the note.
  const encoded = encodeURIComponent(path).replace(
    /[!'()*]/g,
    (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  return PREFIX + encoded.replaceAll("%2F", "/");
}

/**
 * The sections that have text, with an empty line between them.
 * @param {Section[]} sections
 */
function spaced(sections) {
  const filled = sections.filter((section) => section.text);
  return filled.map((section, index) => ({
    ...section,
    text: section.text + (index < filled.length - 1 ? "\n\n" : "\n"),
  }));
}

/** @param {string[]} parts */
function paragraphs(parts) {
  return parts.filter(Boolean).join("\n\n");
}

/**
 * @param {string} heading
 * @param {string[]} items
 */
function list(heading, items) {
  return items.length > 0 ? `## ${heading}\n\n- ${items.join("\n- ")}` : "";
}

/** @param {Json} link */
function describeLink(link) {
  const label = (line(link.title) || line(link.url)).replace(/[\\[\]]/g, "\\$&");
  const target = line(link.url).replace(/[ <>\\]/g, encodeURIComponent);
  return [`[${label}](<${target}>)`, line(link.description)].filter(Boolean).join(": ");
}

/** @param {Json} file */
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

/** @param {number} ms */
function isoTime(ms) {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, "Z");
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
  return text(value).trim().replace(/\s+/g, " ");
}

/**
 * @param {unknown} value
 * @returns {Json[]}
 */
function objects(value) {
  return Array.isArray(value)
    ? value.filter((item) => typeof item === "object" && item !== null)
    : [];
}

/**
 * What each object in a list has under `key`.
 * @param {unknown} value
 * @param {string} key
 */
function column(value, key) {
  return objects(value).flatMap((item) => line(item[key]) || []);
}
