// The lines of docs/protocol.md, which the ledger's SDK and the host of controllers both speak.
"use strict";

const PROTOCOL = 1;
const MAX_DEPTH = 100;
const APPLICATION_ERROR = -32000;
const METHOD_NOT_FOUND = -32601;

const MAX_LINE_BYTES = 512 * 2 ** 20;
const MAX_BYTES_PER_CHARACTER = 3;

/**
 * Gives undefined for a message that is too long.
 * @param {object} message
 */
function toLine(message) {
  try {
    const line = JSON.stringify(message) + "\n";
    if (line.length * MAX_BYTES_PER_CHARACTER < MAX_LINE_BYTES || Buffer.byteLength(line) < MAX_LINE_BYTES) return line;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  return undefined;
}

/**
 * Gives the function that takes a socket's text as it comes.
 * @param {(line: string) => void} onLine
 * @returns {(chunk: string) => void}
 */
function lineReader(onLine) {
  let partialLine = "";
  return (chunk) => {
    let start = 0;
    for (let end = chunk.indexOf("\n"); end !== -1; end = chunk.indexOf("\n", start)) {
      const line = partialLine + chunk.slice(start, end);
      partialLine = "";
      start = end + 1;
      if (line !== "") onLine(line);
    }
    partialLine += chunk.slice(start);
  };
}

module.exports = { APPLICATION_ERROR, MAX_DEPTH, METHOD_NOT_FOUND, PROTOCOL, lineReader, toLine };
