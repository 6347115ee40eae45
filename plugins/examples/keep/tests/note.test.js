// Keep's JSON becomes a title, Markdown and text.

import assert from "node:assert/strict";
import { test } from "node:test";

import { parse } from "../src/note.js";

/** @param {object} fields */
function read(fields) {
  return parse(
    "Keep/name.json",
    new TextEncoder().encode(JSON.stringify({ isTrashed: false, ...fields })),
  );
}

test("an untitled note takes its first line, item or link, else its file name", () => {
  assert.equal(read({ title: "Two\nlines", textContent: "body" }).title, "Two lines");
  assert.equal(read({ title: " ", textContent: "\nfirst\nsecond" }).title, "first");
  assert.equal(read({ listContent: [{ text: "" }, { text: "milk" }] }).title, "milk");
  assert.equal(
    read({ annotations: [{ title: "Page", url: "https://example.com" }] }).title,
    "Page",
  );
  assert.equal(read({ attachments: [{ filePath: "drawing.png" }] }).title, "name");
});

test("a long first line is not cut inside a character", () => {
  assert.equal(read({ textContent: "😀".repeat(100) }).title, `${"😀".repeat(29)}…`);
});

test("times are microseconds, and a note never edited has its creation time", () => {
  assert.equal(read({ userEditedTimestampUsec: 1700000000123456 }).modifiedMs, 1700000000123);
  assert.equal(read({ userEditedTimestampUsec: 0, createdTimestampUsec: "5000" }).modifiedMs, 5);
  assert.equal(read({ userEditedTimestampUsec: 1e30 }).modifiedMs, undefined);
});

test("a link's text cannot break out of the link", () => {
  const note = read({
    annotations: [{ title: "a [b]", url: "https://example.com/(c) >", description: "d" }],
  });
  assert.equal(note.markdown, "## Links\n\n- [a \\[b\\]](<https://example.com/(c)%20%3E>): d\n");
});

test("a file that is no note says why", () => {
  for (const [json, cause] of [
    ['{"isTrashed": ', /not valid JSON/],
    ["null", /not a Keep note/],
    ['[{"isTrashed": false}]', /not a Keep note/],
  ]) {
    assert.throws(() => parse("a.json", new TextEncoder().encode(String(json))), cause);
  }
});

test("a wrong type in any field still gives well-formed text", () => {
  const lists = ["listContent", "annotations", "attachments", "labels", "sharees"];
  for (const field of ["title", "textContent", "userEditedTimestampUsec", ...lists]) {
    for (const junk of [null, -7, "\ud83d", { toString: 1 }, [null, 1]]) {
      const item = { text: junk, url: junk, title: junk, filePath: junk, name: junk, email: junk };
      for (const note of [read({ [field]: junk }), read({ [field]: [item] })]) {
        assert.ok(note.title && `${note.title} ${note.markdown} ${note.text}`.isWellFormed());
      }
    }
  }
});
