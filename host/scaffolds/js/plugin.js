// A notedock plugin. componentize-js finds each export by the name of its WIT interface.

/** @param {string} text */
function countWords(text) {
  const words = text.match(/\S+/g);
  if (!words) throw failure("invalid-argument", "the text is blank. Pass at least one word.");
  return { words: words.length };
}

/** @type {typeof import("notedock:plugin/manifest@1.2.0")} */
export const manifest = {
  describe: () => ({
    name: "plugin-name",
    version: "0.1.0",
    description: "Counts words.",
    uriPrefixes: [],
    needs: [],
  }),
};

/** @type {typeof import("notedock:plugin/tools@1.2.0")} */
export const tools = {
  listTools: () => [
    {
      label: { name: "count_words", description: "Counts the words in a text." },
      inputSchema: JSON.stringify({
        type: "object",
        properties: { text: { type: "string", description: "The text to count." } },
        required: ["text"],
      }),
      readOnly: true,
      destructive: false,
    },
  ],

  callTool(name, json) {
    // The host has checked the arguments against the tool's schema.
    const given = JSON.parse(json);
    switch (name) {
      case "count_words":
        return { content: [], structured: JSON.stringify(countWords(given.text)) };
      default:
        throw failure("not-found", `there is no tool ${name}.`);
    }
  },
};

/**
 * An error that reaches the caller. One with no `payload` is a trap.
 * @param {import("notedock:plugin/types@1.2.0").Error["tag"]} tag
 * @param {string} message What failed, why, and what to do.
 */
function failure(tag, message) {
  return Object.assign(new Error(message), { payload: { tag, val: message } });
}
