// The WIT `error`, as componentize-js throws it from imports.

/** @typedef {import("notedock:plugin/types@1.2.0").Error} Payload */

export class Failure extends Error {
  /**
   * @param {Payload["tag"]} tag
   * @param {string} message What is wrong with the file, and what to do. The host names the file.
   */
  constructor(tag, message) {
    super(message);
    this.payload = { tag, val: message };
  }
}

/**
 * The WIT error in a `Failure` or in an error from the host. Anything else is a bug, and is rethrown.
 * @param {unknown} error
 */
export function payloadOf(error) {
  // The host's errors are made in another realm, so `instanceof Error` is false for them.
  const { payload } = Object(error);
  if (payload) return /** @type {Payload} */ (payload);
  throw error;
}
