// Which exceptions leave it unknown whether a change happened.
"use strict";
const { InvokeError } = require("./host/invoke-error.js");

/** @import { ErrorShape } from "./types/error-shape.js" */

/** A graph of causes that is larger than this counts as unknown. */
const MAX_CAUSES = 10_000;

const CODES = new Set([
  "EFFECT_OUTCOME_AMBIGUOUS",
  // Node.js
  "ABORT_ERR",
  "ECONNABORTED",
  "ECONNRESET",
  "ENETRESET",
  "EPIPE",
  "ERR_CHILD_PROCESS_STDIO_MAXBUFFER",
  "ERR_HTTP2_SESSION_ERROR",
  "ERR_HTTP2_STREAM_CANCEL",
  "ERR_HTTP2_STREAM_ERROR",
  "ERR_SOCKET_CLOSED",
  "ERR_STREAM_PREMATURE_CLOSE",
  // undici, which is also fetch
  "UND_ERR_ABORTED",
  "UND_ERR_DESTROYED",
  "UND_ERR_HEADERS_OVERFLOW",
  "UND_ERR_SOCKET",
  // axios
  "ERR_BAD_RESPONSE",
  "ERR_CANCELED",
  // mysql2, postgres.js, and a PostgreSQL server that ends a connection
  "PROTOCOL_CONNECTION_LOST",
  "CONNECTION_CLOSED",
  "57P01",
  "57P02",
  // Prisma
  "P1017",
]);

/** Every library's timeouts, an answer that is cut short, and one that is not HTTP. */
const CODE_PATTERN = /TIMED?_?OUT|CONTENT_LENGTH_MISMATCH$|^HPE_/;

/** CANCELLED, DEADLINE_EXCEEDED, INTERNAL and UNAVAILABLE */
const GRPC_CODES = new Set([1, 4, 13, 14]);

/** These lose a connection, unless they come while it is being made. */
const NO_ROUTE_CODES = new Set(["EHOSTDOWN", "EHOSTUNREACH", "ENETDOWN", "ENETUNREACH"]);

const NAMES = new Set([
  "AbortError",
  "CancelError",
  "CanceledError",
  "CancelledError",
  "HTTPParserError",
  // Stripe retries inside, so even a refused connection may follow a send.
  "StripeConnectionError",
  "StripeAPIError",
  // OpenAI's client does the same.
  "APIConnectionError",
  "APIUserAbortError",
  // MongoDB's driver, and node-redis
  "MongoNetworkError",
  "SocketClosedUnexpectedlyError",
]);

const NAME_PATTERN = /Timeout(Error|Exception)?$/;

/** fetch, node-postgres and ioredis give these no code and no class. */
const MESSAGES = new Set([
  "terminated",
  "Connection terminated",
  "Connection terminated unexpectedly",
  "Query read timeout",
  "Command timed out",
  "Connection is closed.",
]);

/** @param {ErrorShape} error */
function hasDoubtfulCode({ code, syscall, details, metadata }) {
  if (typeof code === "number") return GRPC_CODES.has(code) && details !== undefined && metadata !== undefined;
  if (typeof code !== "string") return false;
  return CODES.has(code) || CODE_PATTERN.test(code) || (NO_ROUTE_CODES.has(code) && syscall !== "connect");
}

/** @param {unknown} name */
function isDoubtfulName(name) {
  return typeof name === "string" && (NAMES.has(name) || NAME_PATTERN.test(name));
}

/** @param {unknown} status */
function isDoubtfulStatus(status) {
  return typeof status === "number" && (status === 408 || (status >= 500 && status <= 599));
}

/** @param {ErrorShape} error */
function statusesOf(error) {
  const own = [error.status, error.statusCode, error.status_code, error.httpStatus, error.http_status, error.code];
  return [...own, error.response?.status, error.response?.statusCode, error.$metadata?.httpStatusCode];
}

/**
 * Whether it tells of a child process that its timeout or a signal ended midway.
 * @param {ErrorShape} error
 */
function wasKilled({ killed, signal }) {
  return killed === true || (typeof signal === "string" && signal.startsWith("SIG"));
}

/** @param {ErrorShape} error */
function isDoubtful(error) {
  // AWS's clients retry inside, so an earlier try may have been lost.
  const wasRetried = Number(error.$metadata?.attempts) > 1;
  return (
    wasRetried ||
    wasKilled(error) ||
    hasDoubtfulCode(error) ||
    [error.name, error.constructor?.name].some(isDoubtfulName) ||
    statusesOf(error).some(isDoubtfulStatus) ||
    (typeof error.message === "string" && MESSAGES.has(error.message))
  );
}

/**
 * @param {unknown} thrown
 * @param {WeakSet<object>} [inDoubt] errors that count whatever their shape
 */
function isUnknownByDefault(thrown, inDoubt) {
  const found = new Set([thrown]);
  for (const candidate of found) {
    if (typeof candidate !== "object" || candidate === null) continue;
    const error = /** @type {ErrorShape} */ (candidate);
    if (error.code === "EFFECT_REFUSED") continue; // its author has vouched for its causes
    if (isDoubtful(error) || inDoubt?.has(error) || found.size > MAX_CAUSES) return true;
    found.add(error.cause).add(error.original).add(error.originalError);
    if (candidate instanceof InvokeError) found.add(candidate.data);
    if (Array.isArray(error.errors)) for (const member of error.errors) found.add(member);
  }
  return false;
}

module.exports = { isUnknownByDefault };
