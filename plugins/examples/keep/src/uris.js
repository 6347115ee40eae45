// Turns paths in the granted folder into URIs, and back.

import { Failure } from "./errors.js";

export const SCHEME = "keep";

/** @param {string} path */
export function isJson(path) {
  return path.toLowerCase().endsWith(".json");
}

/** @param {string} path */
export function toUri(path, scheme = SCHEME) {
  // Parentheses would end a Markdown link that cites the note.
  const encoded = encodeURIComponent(path).replace(
    /[!'()*]/g,
    (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  return `${scheme}://${encoded.replaceAll("%2F", "/")}`;
}

/**
 * The path for a URI or a path, with or without its extension. The host judges the result.
 * @param {string} name
 */
export function toPath(name, scheme = SCHEME) {
  const prefix = `${scheme}://`;
  const path = name.startsWith(prefix) ? decode(name.slice(prefix.length)) : name;
  return isJson(path) ? path : `${path}.json`;
}

/** @param {string} encoded */
function decode(encoded) {
  try {
    return encoded.replace(/(?:%[\da-f]{2})+/gi, decodeURIComponent);
  } catch {
    throw new Failure(
      "invalid-argument",
      `${encoded} is not percent-encoded UTF-8. Use a URI from a search.`,
    );
  }
}
