// A real server behind `ebb mcp`, in a folder of its own, with the official client in front.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const beside = (path) => fileURLToPath(new URL(path, import.meta.url));
const serverOf = (name) => beside(`../node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);

class Stage {
  folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "ebb-recipes-")));
  ledger = join(this.folder, "ledger.db");
  faultFile = join(this.folder, "fault.json");
  #connection;

  /** Starts the proxy if it is not running, as a client does. */
  async connect() {
    if (this.#connection?.isOpen) return this.#connection;
    const pidFile = join(this.folder, "server.pid");
    const notingItsPid = ["sh", "-c", 'echo $$ > "$0"; exec "$@"', pidFile];
    const server = [process.execPath, "--import", beside("faults.mjs"), ...this.serverArguments()];
    const transport = new StdioClientTransport({
      command: process.env.EBB,
      args: ["mcp", "--ledger", this.ledger, "--name", "stage", "--", ...notingItsPid, ...server],
      cwd: this.folder,
      env: { HOME: this.folder, FAULT: this.faultFile, ...this.serverEnvironment() },
      stderr: process.env.EBB_TEST_LOG ? "inherit" : "ignore",
    });
    const client = new Client({ name: "recipe-tests", version: "1" });
    const connection = { client, isOpen: true };
    connection.closed = new Promise((resolve) => (client.onclose = resolve)).then(() => (connection.isOpen = false));
    await client.connect(transport);
    connection.pids = { proxy: transport.pid, server: Number(fs.readFileSync(pidFile, "utf8")) };
    return (this.#connection = connection);
  }

  serverEnvironment() {
    return {};
  }

  /** The tool's result, which may be an error. */
  async attempt(name, input = {}) {
    return (await this.connect()).client.callTool({ name, arguments: input });
  }

  async call(name, input) {
    const result = await this.attempt(name, input);
    assert.ok(!result.isError, result.content[0].text);
    return result;
  }

  async refuses(name, input, reason) {
    const result = await this.attempt(name, input);
    assert.ok(result.isError);
    assert.match(result.content[0].text, reason);
  }

  /** See faults.mjs. */
  plant(fault) {
    fs.writeFileSync(this.faultFile, JSON.stringify(fault));
  }

  /** Makes a call in which the server dies. */
  async dieIn(name, input, fault) {
    const { closed } = await this.connect();
    this.plant(fault);
    await this.attempt(name, input).catch(() => {});
    await closed;
  }

  /** `victim` is "proxy" or "server". */
  async kill(victim) {
    process.kill(this.#connection.pids[victim], "SIGKILL");
    await this.#connection.closed;
  }

  async undo(input) {
    return (await this.attempt("ebb_undo", input)).structuredContent;
  }

  /** Undoes, and asserts these statuses, newest first, and that a dry run foretold them and changed nothing. */
  async undoes(...statuses) {
    const before = this.state();
    const statusesOf = ({ changes }) => changes.map(({ status }) => status.replace("undoable", "undone"));
    const foretold = await this.undo({ dryRun: true });
    assert.deepEqual(statusesOf(foretold), statuses, JSON.stringify(foretold));
    assert.deepEqual(this.state(), before);
    const report = await this.undo();
    assert.deepEqual(statusesOf(report), statuses, JSON.stringify(report));
    return report.changes;
  }

  /** Runs a command of `ebb effects`, as a person does. */
  operate(...command) {
    const all = ["effects", ...command, "--reason", "a test", "--ledger", this.ledger];
    execFileSync(process.env.EBB, all, { cwd: this.folder, stdio: "pipe" });
  }

  /** Gives the change's status once the proxy has tried the undo. */
  async force(change) {
    this.operate("rollback", change.scope, "--force");
    const { changes } = (await this.call("ebb_changes")).structuredContent;
    return changes.find(({ scope }) => scope === change.scope).status;
  }

  async close() {
    await this.#connection?.client.close();
    fs.rmSync(this.folder, { recursive: true });
  }
}

export class FilesystemStage extends Stage {
  root = join(this.folder, "root");
  allowed = this.root;

  serverArguments() {
    return [serverOf("filesystem"), this.allowed];
  }

  /** The next server is allowed only this folder. */
  async allow(name) {
    this.allowed = this.path(name);
    await this.kill("proxy");
  }

  path(name) {
    return join(this.root, name);
  }

  /** Leaves only `entries`: a name with its content, `{content, mode}`, `{link}`, or `{mode}` for a folder. */
  seed(entries) {
    fs.rmSync(this.root, { recursive: true, force: true });
    fs.mkdirSync(this.root);
    for (const [name, given] of Object.entries(entries)) {
      const { content, mode, link } = typeof given === "string" ? { content: given } : given;
      fs.mkdirSync(dirname(this.path(name)), { recursive: true });
      if (link) fs.symlinkSync(link, this.path(name));
      else if (content === undefined) fs.mkdirSync(this.path(name), { recursive: true });
      else fs.writeFileSync(this.path(name), content);
      if (mode) fs.chmodSync(this.path(name), mode);
    }
    return this.state();
  }

  /** Each path, with its type, mode and bytes. */
  state(folder = this.root) {
    const state = {};
    for (const path of fs.readdirSync(folder).map((name) => join(folder, name))) {
      const status = fs.lstatSync(path);
      state[path] = status.mode.toString(8);
      if (status.isFile()) state[path] += ` ${fs.readFileSync(path, "latin1")}`;
      if (status.isSymbolicLink()) state[path] += ` ${fs.readlinkSync(path)}`;
      if (status.isDirectory()) Object.assign(state, this.state(path));
    }
    return state;
  }
}

export const entity = (name, ...observations) => ({ name, entityType: "person", observations });
export const relation = (from, to, relationType = "knows") => ({ from, to, relationType });

export class MemoryStage extends Stage {
  file = join(this.folder, "memory.jsonl");

  serverArguments() {
    return [serverOf("memory")];
  }

  serverEnvironment() {
    return { MEMORY_FILE_PATH: this.file };
  }

  /** Leaves only these entities and relations. The server reads its file anew for each call. */
  seed(items) {
    const lines = items.map((item) => JSON.stringify({ type: "name" in item ? "entity" : "relation", ...item }));
    fs.writeFileSync(this.file, lines.join("\n"));
    return this.state();
  }

  /** The entities of each name in their order, and how often each relation is there. Keys are JSON lists of names. */
  state() {
    const state = {};
    const lines = fs.readFileSync(this.file, "utf8").split("\n");
    for (const item of lines.filter(Boolean).map((line) => JSON.parse(line))) {
      const key = JSON.stringify(item.type === "entity" ? [item.name] : [item.from, item.to, item.relationType]);
      (state[key] ??= []).push(item);
    }
    return state;
  }
}
