// The saga as a Restate service, with the handlers `commit` and `rollback`.
import { createServer } from "node:http2";
import { createEndpointHandler, service } from "@restatedev/restate-sdk";
import { compensating, saga } from "./saga.mjs";

/** @param {boolean} fail */
const handler = (fail) => (/** @type {import("@restatedev/restate-sdk").Context} */ ctx) =>
  saga(
    compensating((name, work) => ctx.run(name, work)),
    fail,
  );

const services = [service({ name: "saga", handlers: { commit: handler(false), rollback: handler(true) } })];
createServer(createEndpointHandler({ services })).listen(Number(process.env.PORT), "127.0.0.1");
