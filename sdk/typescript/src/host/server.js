// Gives each message of Ebb to the code that it is for, and answers each call once.
"use strict";
const { APPLICATION_ERROR, METHOD_NOT_FOUND, PROTOCOL } = require("../wire.js");
const { Call } = require("./call.js");
const { connect, send } = require("./connection.js");
const { doubted, keepException } = require("./exceptions.js");
const { describeFailure } = require("./failures.js");
const { closeStream, nextItem } = require("./outgoing-streams.js");
const { guardProcess } = require("./process.js");
const { hearReply, isAwaitingReply } = require("./requests.js");

/** @import { Handler, Incoming, Params, Service } from "../types/host.js" */

/** @type {Map<string, Handler>} */
const handlers = new Map(Object.entries({ ping: () => null, "stream.next": nextItem }));

/** @type {Map<number, Call>} */
const running = new Map();

/** @type {Service | undefined} */
let service;

/** @param {(params: Params) => Promise<Service>} load is given the parameters of `initialize` */
function startServer(load) {
  handlers.set("initialize", async (params) => {
    if (params.protocol !== PROTOCOL) throw new Error(`this host speaks protocol ${PROTOCOL}, not ${params.protocol}`);
    service = await load(params);
    for (const [method, handler] of Object.entries(service.calls)) handlers.set(method, handler);
    return { protocol: PROTOCOL };
  });
  connect(hear);
  guardProcess();
}

/** @param {Incoming} message */
function hear(message) {
  if (message.method === undefined) return hearReply(message);
  const params = message.params ?? /** @type {Params} */ ({});
  if (message.id === undefined) hearNotification(message.method, params);
  else hearCall(message.id, message.method, params);
}

/**
 * @param {string} method
 * @param {Params} params
 */
function hearNotification(method, params) {
  if (method === "cancel") running.get(params.id)?.cancel(params.reason);
  else if (method === "release" && typeof params.stream === "number") closeStream(params.stream);
  else if (method === "release") service?.release(params);
}

/**
 * @param {number} id
 * @param {string} method
 * @param {Params} params
 */
function hearCall(id, method, params) {
  const handler = handlers.get(method);
  if (!handler) {
    return send({ jsonrpc: "2.0", id, error: { code: METHOD_NOT_FOUND, message: `there is no method "${method}"` } });
  }
  const call = new Call(id, params);
  try {
    const answer = handler(params, call);
    if (!(answer instanceof Promise)) return succeed(call, answer);
    running.set(id, call);
    answer.then(
      (result) => succeed(call, result),
      (error) => fail(call, error),
    );
  } catch (error) {
    fail(call, error);
  }
}

/**
 * @param {Call} call
 * @param {unknown} result
 */
function succeed(call, result) {
  end(call);
  try {
    send({ jsonrpc: "2.0", id: call.id, result: result ?? null });
  } catch (error) {
    fail(call, doubted(error));
  }
}

/**
 * @param {Call} call
 * @param {unknown} error
 */
function fail(call, error) {
  const { message, ...data } = describeFailure(error, call);
  if (isAwaitingReply()) keepException(call.id, error);
  end(call);
  send({ jsonrpc: "2.0", id: call.id, error: { code: APPLICATION_ERROR, message, data } });
}

/** @param {Call} call */
function end(call) {
  running.delete(call.id);
  call.end();
}

module.exports = { startServer };
