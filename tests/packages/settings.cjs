// Prints the command that a bundle starts with some settings, as the official library works it out.
const { readFileSync } = require("node:fs");
const { sep } = require("node:path");
const { pathToFileURL } = require("node:url");

const [library, folder, settings] = process.argv.slice(2);

import(pathToFileURL(library).href).then(async ({ getMcpConfigForManifest }) => {
  const config = await getMcpConfigForManifest({
    manifest: JSON.parse(readFileSync(`${folder}/manifest.json`, "utf8")),
    extensionPath: folder,
    systemDirs: {},
    userConfig: JSON.parse(settings),
    pathSeparator: sep,
  });
  console.log(JSON.stringify([config.command, ...config.args]));
});
