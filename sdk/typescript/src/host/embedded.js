// The host that is built into Ebb. It loads only the half that `initialize` asks for.
"use strict";
const { startServer } = require("./server.js");

/** @param {(url: string) => Promise<object>} importUrl `import()`, which code that is loaded from memory lacks */
function serveEmbedded(importUrl) {
  startServer(async ({ file }) => {
    if (!file) return require("./scripts.js").scriptService;
    const exported = await require("./controller-file.js").importFile(file, importUrl);
    return require("./controllers.js").controllerService(exported);
  });
}

module.exports = { serveEmbedded };
