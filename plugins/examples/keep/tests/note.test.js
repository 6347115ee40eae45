// Keep's JSON becomes a document.

import assert from "node:assert/strict";
import { test } from "node:test";

import { parse } from "../src/note.js";

/** @param {string} json */
function parseJson(json) {
  return parse("Keep/name.json", json);
}

/** @param {object} fields */
function read(fields) {
  return parseJson(JSON.stringify({ isTrashed: false, ...fields }))[0];
}

/** @param {ReturnType<typeof read>} note */
function markdown(note) {
  return note.sections.map((section) => section.text).join("");
}

/** @param {object} fields */
function titleOf(fields) {
  const { title, details } = read(fields);
  return [title, details.titleKind];
}

test("an untitled note takes its first line, item or link, else its file name", () => {
  assert.deepEqual(titleOf({ title: "Two\nlines", textContent: "body" }), ["Two lines", "name"]);
  assert.deepEqual(titleOf({ title: " ", textContent: "\none\ntwo" }), ["one", "first-line"]);
  assert.deepEqual(titleOf({ listContent: [{}, { text: "milk" }] }), ["milk", "first-line"]);
  const annotations = [{ title: "Page", url: "https://example.com" }];
  assert.deepEqual(titleOf({ annotations }), ["Page", "first-line"]);
  assert.deepEqual(titleOf({ attachments: [{ filePath: "drawing.png" }] }), ["name", "excerpt"]);
});

test("a long first line is an excerpt, and is not cut inside a character", () => {
  assert.deepEqual(titleOf({ textContent: "😀".repeat(100) }), [`${"😀".repeat(29)}…`, "excerpt"]);
});

test("each task names its own line, whatever stands above the list", () => {
  const listContent = [{ text: "a\nb", isChecked: true }, { text: " " }, { text: "c" }];
  for (const title of ["", "Two\nlines"]) {
    for (const textContent of ["", "one", "\none\r\n\ntwo\n\n"]) {
      const note = read({ title, textContent, listContent });
      const lines = markdown(note).split("\n");
      assert.deepEqual(
        note.details.tasks.map(({ line, text, done }) => [lines[line - 1], text, done]),
        [
          ["- [x] a b", "a b", true],
          ["- [ ] c", "c", false],
        ],
      );
    }
  }
});

test("labels are tags, and the note's state is in its fields", () => {
  const sharees = [{ email: "a@example.com" }];
  const note = read({ labels: [{ name: "Home" }, {}], isPinned: true, color: "RED", sharees });
  assert.deepEqual(note.tags, ["Home"]);
  assert.deepEqual(JSON.parse(note.fields), {
    pinned: true,
    archived: false,
    color: "red",
    shared: ["a@example.com"],
  });
});

test("a trashed note gives no document", () => {
  assert.deepEqual(parseJson('{"isTrashed": true, "textContent": "gone"}'), []);
});

test("times are microseconds, and a note never edited has its creation time", () => {
  assert.equal(read({ userEditedTimestampUsec: 1700000000123456 }).modifiedMs, 1700000000123n);
  assert.equal(read({ userEditedTimestampUsec: 0, createdTimestampUsec: "5000" }).modifiedMs, 5n);
  assert.equal(read({ userEditedTimestampUsec: 1e30 }).modifiedMs, undefined);
});

test("a link's text cannot break out of the link", () => {
  const note = read({
    annotations: [{ title: "a [b]", url: "https://example.com/(c) >", description: "d" }],
  });
  assert.equal(markdown(note), "## Links\n\n- [a \\[b\\]](<https://example.com/(c)%20%3E>): d\n");
});

test("a file that is no note says why", () => {
  for (const [json, cause] of [
    ['{"isTrashed": ', /not valid JSON/],
    ["null", /not a Keep note/],
    ['[{"isTrashed": false}]', /not a Keep note/],
  ]) {
    assert.throws(() => parseJson(String(json)), cause);
  }
});

test("a wrong type in any field still gives well-formed text", () => {
  const lists = ["listContent", "annotations", "attachments", "labels", "sharees"];
  for (const field of ["title", "textContent", "color", "userEditedTimestampUsec", ...lists]) {
    for (const junk of [null, -7, "\ud83d", { toString: 1 }, [null, 1]]) {
      const item = { text: junk, url: junk, title: junk, filePath: junk, name: junk, email: junk };
      for (const note of [read({ [field]: junk }), read({ [field]: [item] })]) {
        const texts = [note.title, markdown(note), note.tags, Object.values(JSON.parse(note.fields))];
        assert.ok(note.title && texts.join(" ").isWellFormed());
      }
    }
  }
});
