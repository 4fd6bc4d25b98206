// The saga on Ebb's TypeScript SDK, behind POST /commit and POST /rollback.
import { createServer } from "node:http";
import { effect, rollbackOnError, startWorker } from "ebb-sdk";
import { nothing, saga, STEPS } from "./saga.mjs";

/** @type {Record<string, (order: import("./saga.mjs").Order) => Promise<unknown>>} */
const effects = {};
/** @type {import("ebb-sdk").EffectExecutor<import("./saga.mjs").Order, object>} */
const execute = nothing;
for (const step of STEPS) effects[step] = effect(step, execute, { recover: nothing });

/** @type {import("./saga.mjs").Boundary} */
const boundary = (body) => rollbackOnError(() => body((step, order) => effects[step](order)), { name: "saga" });

await startWorker();

createServer(async (request, response) => {
  response.end(await saga(boundary, request.url === "/rollback"));
}).listen(Number(process.env.PORT), "127.0.0.1");
