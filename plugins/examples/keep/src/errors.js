// The WIT `error`, as componentize-js throws it from imports and takes it from exports.

/** @typedef {import("notedock:plugin/types@1.0.0").Error} Payload */

export class Failure extends Error {
  /**
   * @param {Payload["tag"]} tag
   * @param {string} message What failed, why, and what to do.
   */
  constructor(tag, message) {
    super(message);
    this.payload = { tag, val: message };
  }
}

/**
 * The message of a `Failure` or of an error from the host. Anything else is a bug, and is rethrown.
 * @param {unknown} error
 */
export function messageOf(error) {
  if (error instanceof Error && "payload" in error)
    return /** @type {Payload} */ (error.payload).val;
  throw error;
}
