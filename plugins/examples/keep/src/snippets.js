// Picks the passage of a text that shows best why it matched.

import { fold } from "./terms.js";

export const SNIPPET_CHARS = 240;

const PASSAGE = /\S.{0,159}(?!\S)|\S{1,160}/gu;

/**
 * One line of at most `SNIPPET_CHARS`, from the passage with the most terms, else the start.
 * @param {string} text
 * @param {string[]} terms
 */
export function snippet(text, terms) {
  const passages = text.match(PASSAGE) ?? [];
  const folded = terms.length > 0 ? passages.map(fold) : [];
  const scores = folded.map(() => 0);
  // The index matches by stem, so the end of a long word must not count here either.
  const stems = terms.map((term) => term.slice(0, Math.max(4, term.length - 3)));
  for (const needle of new Set([...terms, ...stems])) {
    const holders = [...folded.keys()].filter((number) => folded[number].includes(needle));
    // A term that is all over the text says little about where to look.
    for (const number of holders) scores[number] += 1 + 1 / holders.length;
  }
  const best = scores.reduce(
    (leader, score, number) => (score > scores[leader] ? number : leader),
    0,
  );
  return oneLine(passages.slice(best, best + SNIPPET_CHARS).join(" "), SNIPPET_CHARS);
}

/**
 * The text on one line of at most `length`, with a mark where it was cut.
 * @param {string} text
 * @param {number} length
 */
export function oneLine(text, length) {
  const line = text.trim().replace(/\s+/g, " ");
  return line.length <= length ? line : `${line.slice(0, boundary(line, length - 1))}…`;
}

/**
 * The offset, moved back if it is inside a character: no WIT string can hold half of one.
 * @param {string} text
 * @param {number} offset
 */
export function boundary(text, offset) {
  return (text.codePointAt(offset - 1) ?? 0) > 0xffff ? offset - 1 : offset;
}
