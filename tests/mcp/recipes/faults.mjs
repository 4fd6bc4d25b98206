// Loaded into a real server, so that a test can stop it at a chosen call of fs/promises. The file that FAULT names
// says where, and is used once: {call, then: a name in FAULTS, skip?: how many such calls come first}.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import fs from "node:fs/promises";

const die = () => process.kill(process.pid, "SIGKILL");
const systemError = (code) => Object.assign(new Error(code), { code });

const FAULTS = {
  die,
  dieAfter: (proceed) => proceed().then(die),
  dieEmpty(proceed, path) {
    writeFileSync(path, "");
    die();
  },
  failEmpty(proceed, path) {
    writeFileSync(path, "");
    throw systemError("ENOSPC");
  },
  missing() {
    throw systemError("ENOENT");
  },
  ignore() {},
  /** Someone saves the file just afterwards. */
  meddle: (proceed, path) => proceed().finally(() => writeFileSync(path, "theirs")),
  /** As a long computation does, such as the diff of a large edit. */
  stall(proceed) {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2000);
    return proceed();
  },
};

function takeFault(call) {
  const file = process.env.FAULT;
  const fault = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
  if (fault.call !== call) return undefined;
  if (fault.skip > 0) return void writeFileSync(file, JSON.stringify({ ...fault, skip: fault.skip - 1 }));
  rmSync(file);
  return FAULTS[fault.then];
}

for (const call of ["readFile", "writeFile", "rename", "mkdir", "lstat"]) {
  const original = fs[call];
  fs[call] = async (...given) => {
    const proceed = () => original(...given);
    const fault = takeFault(call);
    return fault ? fault(proceed, given[0]) : proceed();
  };
}
