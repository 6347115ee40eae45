// CommonJS, so that NODE_PATH can point at the packages that .ci/lint-scripts installs.

const js = require("@eslint/js");
const globals = require("globals");

const guests = ["plugins/examples/*/src/**", "host/scaffolds/**"];

module.exports = [
  { ignores: ["target/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { ignores: guests, languageOptions: { globals: globals.node } },
  { files: guests.map((folder) => `${folder}/*.js`), languageOptions: { globals: globals.worker } },
];
