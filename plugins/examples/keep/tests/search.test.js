// Terms, snippets and URIs. What FTS5 adds to them is in cases.toml.

import assert from "node:assert/strict";
import { test } from "node:test";

import { snippet, SNIPPET_CHARS } from "../src/snippets.js";
import { fold, indexText, queryTerms } from "../src/terms.js";
import { toPath, toUri } from "../src/uris.js";

const ALPHABET = [..."aZ0 \n\0\"'*()%#?+-_./:é\u0301ß한는猫がｶﾞก😀…"];

/** @param {number} longest */
function randomTexts(longest) {
  let seed = 1;
  const below = (/** @type {number} */ limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const text = () =>
    Array.from({ length: 1 + below(longest) }, () => ALPHABET[below(ALPHABET.length)]).join("");
  return Array.from({ length: 300 }, text);
}

/**
 * @param {string} query
 * @param {string} text
 */
function finds(query, text) {
  return queryTerms(query).some((term) => indexText(text).split(" ").includes(term));
}

test("spelling and grammar do not matter", () => {
  for (const [query, text] of [
    ["환불은", "환불을 요청"],
    ["집은", "집에서 일함"],
    ["그래프뷰", "그래프 뷰"],
    ["api", "API를 호출"],
    ["猫が好き", "黒猫は寝る"],
    ["ﾌｧｲﾙ", "ファイル復元"],
    ["ข้าว", "กินข้าวเย็น"],
    ["STRASSE", "Straße"],
    ["ΟΔΟΣ", "οδός"],
    ["done", "✔️done🥰"],
  ]) {
    assert.ok(finds(query, text), query);
  }
});

test("particles and filler alone are no match", () => {
  for (const [query, text] of [
    ["서울에서", "부산에서"],
    ["the budget", "the cat"],
    ["C++", "plan C"],
  ]) {
    assert.ok(!finds(query, text), query);
  }
});

test("every normal form of a text folds alike", () => {
  for (const text of randomTexts(12)) {
    for (const form of ["NFC", "NFD", "NFKC"]) assert.equal(fold(text.normalize(form)), fold(text));
  }
});

test("no term can end its quotation", () => {
  for (const text of randomTexts(12))
    assert.ok(queryTerms(text).every((term) => !/["\0]/.test(term)));
});

test("the passage with most terms is shown as written", () => {
  const text = `backup\n${"filler ".repeat(200)}\nEncrypted Báckups\nrest`;
  assert.equal(snippet(text, ["encrypting", "backup"]), "Encrypted Báckups rest");
});

test("a snippet is one short, well-formed line", () => {
  for (const text of randomTexts(600)) {
    const line = snippet(text, ["한"]);
    assert.ok(line.length <= SNIPPET_CHARS && line.isWellFormed() && !line.includes("\n"));
  }
});

test("every path survives its URI", () => {
  for (const name of randomTexts(12)) {
    const uri = toUri(`${name}.json`, "work");
    assert.match(uri, /^work:\/\/[\w%./~-]+$/);
    assert.equal(toPath(uri, "work"), `${name}.json`);
  }
});

test("a URI that is not UTF-8 is an invalid argument", () => {
  assert.throws(() => toPath("keep://%FF"), /not percent-encoded UTF-8/);
});
