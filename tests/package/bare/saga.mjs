// usage: saga.mjs kept|killed|drain
import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { drain, effect, rollbackOnError } from "ebb-sdk";

const create = effect("file.create", (path) => writeFileSync(path, ""), { recover: ({ input }) => rmSync(input) });
const name = process.argv[2];

async function saga() {
  await create(`order-${name}.reserved`);
  await create(`order-${name}.charged`);
  if (name === "killed") process.kill(process.pid, "SIGKILL");
}

if (name === "drain") assert.deepEqual(await drain(), []);
else await rollbackOnError(saga, { name });
