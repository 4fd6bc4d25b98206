// Answers `initialize` in a Node.js that cannot run the host.
"use strict";
const { Socket } = require("net");
const { APPLICATION_ERROR, lineReader, toLine } = require("../wire.js");

function refuse() {
  const message =
    `${process.execPath} is Node.js ${process.versions.node}, but Ebb needs 20 or later: ` +
    "put a newer one on PATH, or name it in EBB_NODE";
  const socket = new Socket({ fd: 3 });
  const error = { code: APPLICATION_ERROR, message };
  const answer = lineReader((line) => socket.write(String(toLine({ jsonrpc: "2.0", id: JSON.parse(line).id, error }))));
  socket.setEncoding("utf8").on("data", answer);
}

module.exports = { refuse };
