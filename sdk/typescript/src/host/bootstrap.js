// Ebb gives `node -` this text and then `start({"path": "source", ...})`, with every .js file under src/.
// It must parse in a Node.js that is too old, so that outdated.js can say so.
"use strict";

Object.assign(globalThis, {
  /** @param {Record<string, string>} sources */
  start(sources) {
    const { posix } = require("path");
    const { compileFunction } = require("vm");
    const requireBuiltin = require;
    /** @type {Map<string, { exports: any }>} */
    const modules = new Map();

    /** @param {string} path */
    function load(path) {
      const known = modules.get(path);
      if (known) return known.exports;
      const source = sources[path];
      if (source === undefined) throw new Error(`the host has no file ${path}`);
      const loading = { exports: {} };
      modules.set(path, loading);
      const folder = posix.dirname(path);
      /** @param {string} name */
      const requireHere = (name) => (name.startsWith(".") ? load(posix.join(folder, name)) : requireBuiltin(name));
      const define = compileFunction(source, ["module", "require", "__dirname"], { filename: `ebb:${path}` });
      define(loading, requireHere, `ebb:${folder}`);
      return loading.exports;
    }

    // `node -` makes these global, which would mislead a package that tests whether it is in CommonJS.
    for (const name of ["start", "require", "module", "exports", "__filename", "__dirname"]) {
      Reflect.deleteProperty(globalThis, name);
    }
    if (parseInt(process.versions.node) < 20) load("host/outdated.js").refuse();
    else load("host/embedded.js").serveEmbedded((/** @type {string} */ url) => import(url));
  },
});
