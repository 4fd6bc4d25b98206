// The saga as a DBOS workflow, behind POST /commit and POST /rollback.
import { createServer } from "node:http";
import { DBOS } from "@dbos-inc/dbos-sdk";
import { compensating, saga } from "./saga.mjs";

const boundary = compensating((name, work) => DBOS.runStep(work, { name }));
/** @param {boolean} fail */
const body = (fail) => saga(boundary, fail);
const workflow = DBOS.registerWorkflow(body, { name: "saga" });

DBOS.setConfig({
  name: "bench",
  systemDatabaseUrl: process.env.DATABASE_URL,
  logLevel: "error",
  enableOTLP: false,
  runAdminServer: false,
});
await DBOS.launch();

createServer(async (request, response) => {
  response.end(await workflow(request.url === "/rollback"));
}).listen(Number(process.env.PORT), "127.0.0.1");
