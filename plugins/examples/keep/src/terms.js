// Prepares text and queries for FTS5, which then splits words, stems English and ranks.

// The engine in a component has no Unicode tables: no `String.normalize`, and no `\p{...}`.
import unorm from "unorm";

export const TOKENIZER = "porter unicode61 categories 'L* N* M*'";
export const MAX_QUERY_CHARS = 1000;

const HAN = "\u3005\u3400-\u9fff\u{20000}-\u{3ffff}";
// Thai, Lao, Burmese, Khmer and kana put no spaces between words; Korean joins particles to them.
const UNSPACED = `\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc${HAN}`;
const RUN = new RegExp(`([가-힣]+|[${UNSPACED}]+)`, "gu");
const ONE_HAN = new RegExp(`[${HAN}]`, "gu");
const LONE_HAN = new RegExp(`(?<![${HAN}])[${HAN}](?![${HAN}])`, "gu");
const PARTICLE =
  /(?<=.)(?:(?:에서|에게|으로|까지|부터|[에로와과])[은는도의]?|[은는이가을를의도만])$/;
// Normalising in JavaScript is slow, so it skips the common characters that it cannot change.
const UNSETTLED = /[가-힣ぁ-ゖァ-ヺ]?[^\0-\x7f가-힣ぁ-ゖァ-ヺー\u4e00-\u9fff]+/g;
const ACCENTS = /[\u0300-\u036f]|[\u0591-\u05bd]|[\u064b-\u065f]/g;
// FTS5 would take emoji that are newer than its tables for letters.
const SYMBOLS = /[\ufe00-\ufe0f\u2000-\u2bff\u3001\u3002\u{1f000}-\u{1faff}]/gu;
const PUNCTUATION = /[^a-z0-9\x80-\uffff]+/;
const LANGUAGE_SIGN = /\b([a-z])(\+\+|#)/g;
const FILLER = new Set(
  `a about an and are at did do does for how i in is it my of on or s the to was we
  what when where which who why with`.split(/\s+/),
);

/** @type {Map<string, string>} */
const settled = new Map();

/**
 * The text without differences of case, accents, width or composition. Lines stay lines.
 * @param {string} text
 */
export function fold(text) {
  const folded = text.replace(UNSETTLED, settle).toLowerCase();
  if (!folded.includes("++") && !folded.includes("#")) return folded;
  return folded.replace(
    LANGUAGE_SIGN,
    (_, name, sign) => name + (sign === "#" ? "sharp " : "plusplus "),
  );
}

/**
 * What FTS5 indexes for the text.
 * @param {string} text
 */
export function indexText(text) {
  return fold(text).replace(RUN, indexRun);
}

/**
 * The words, phrases and character pairs to look for. None holds a quotation mark.
 * @param {string} query
 */
export function queryTerms(query) {
  const terms = fold(query)
    .split(RUN)
    .flatMap((part, position) =>
      position % 2 ? queryRun(part) : part.split(/\s+/).flatMap(wordsOf),
    );
  const telling = terms.filter((term) => !FILLER.has(term));
  return [...new Set(telling.length > 0 ? telling : terms)];
}

/**
 * An FTS5 query for any of the terms.
 * @param {string[]} terms
 */
export function matchExpression(terms) {
  return `"${terms.join('" OR "')}"`;
}

/** @param {string} run */
function settle(run) {
  let result = settled.get(run);
  if (result === undefined) {
    const bare = unorm.nfkd(run).toLowerCase().replace(ACCENTS, "");
    result = unorm.nfc(bare).replace(SYMBOLS, " ").replaceAll("ß", "ss").replaceAll("ς", "σ");
    settled.set(run, result);
  }
  return result;
}

/** @param {string} compound */
function wordsOf(compound) {
  const words = compound.split(PUNCTUATION).filter(Boolean);
  // As a phrase too, so that `OPS-0042` ranks above a stray `ops` and `0042`.
  return words.length > 1 ? [...words, words.join(" ")] : words;
}

/** @param {string} run */
function pairs(run) {
  const characters = [...run];
  if (characters.length === 1) return characters;
  return characters.slice(1).map((second, first) => characters[first] + second);
}

/** @param {string} run */
function indexRun(run) {
  if (run.length === 1) return ` ${run} `;
  // A word of one character is in no pair of its own, so it is added.
  const korean = run >= "가" && run[0] <= "힣";
  const singles = korean
    ? [run.replace(PARTICLE, "")].filter((stem) => stem.length === 1)
    : run.match(ONE_HAN);
  return ` ${pairs(run).join(" ")} ${singles?.join(" ") ?? ""} `;
}

/** @param {string} run */
function queryRun(run) {
  const stem = run.replace(PARTICLE, "");
  // What looks like a particle after one syllable may be half of a word, as in 회의.
  return stem.length === 1
    ? [stem, ...pairs(run)]
    : [...pairs(stem), ...(run.match(LONE_HAN) ?? [])];
}
