// recipes/secure-filesystem-server.yaml, with the real server.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { FilesystemStage } from "./stage.mjs";

const stage = new FilesystemStage();
after(() => stage.close());

const BINARY = Buffer.from([0, 0xff, 0xfe, 13, 10, 0x80]);
const write = (path, content = "new") => stage.call("write_file", { path, content });
const editOf = (path, oldText, newText) => ({ path, edits: [{ oldText, newText }] });
const move = (source, destination) => stage.call("move_file", { source, destination });
const makeFolder = (path) => stage.call("create_directory", { path });
const read = (name) => fs.readFileSync(stage.path(name), "utf8");

/** `body` starts from `entries` and a checkpoint. It gets a function which asserts that all is as it began. */
function scene(title, entries, body) {
  test(title, async () => {
    const began = stage.seed(entries);
    await stage.call("ebb_checkpoint");
    await body(() => assert.deepEqual(stage.state(), began));
  });
}

scene(
  "CRLF, a BOM, binary bytes and all bits of a mode come back",
  {
    "crlf.txt": { content: "\ufeffone\r\ntwo\r\n", mode: 0o640 },
    image: { content: BINARY, mode: 0o7751 },
    empty: "",
  },
  async (isAsItBegan) => {
    await stage.call("edit_file", editOf("crlf.txt", "one", "1"));
    assert.equal(read("crlf.txt"), "\ufeff1\ntwo\n");
    await write("image");
    await write("empty");
    await write("made");
    await write("made", "again");
    await stage.undoes("undone", "undone", "undone", "undone", "undone");
    isAsItBegan();
  },
);

scene(
  "each spelling of a path names the one file",
  { "d/a": "old", link: { link: "d/a" }, way: { link: "d" } },
  async (isAsItBegan) => {
    const spellings = ["d/a", "./none/../d//a/", "~/root/d/a", stage.path("d/a"), "link", "way/a"];
    for (const path of spellings) await write(path, path);
    const changes = await stage.undoes(...spellings.map(() => "undone"));
    assert.deepEqual(new Set(changes.map(({ resources }) => resources[0].id)), new Set([stage.path("d/a")]));
    isAsItBegan();
  },
);

scene("a call that changes nothing leaves nothing to undo", { d: { mode: 0o700 }, a: "old" }, async (isAsItBegan) => {
  await makeFolder("d");
  assert.match(
    (await stage.call("edit_file", { ...editOf("a", "old", "new"), dryRun: true })).content[0].text,
    /\+new/,
  );
  await stage.refuses("edit_file", editOf("a", "absent", "new"), /^Could not find/);
  await stage.refuses("write_file", { path: "none/a", content: "" }, /^ENOENT/);
  await stage.refuses("move_file", { source: "a", destination: "d" }, /^Destination already exists/);
  await stage.refuses("write_file", { path: "a" }, /content/);
  await stage.undoes();
  isAsItBegan();
});

scene("only the folders that were made are removed", { d: { mode: 0o750 } }, async (isAsItBegan) => {
  await makeFolder("d/x/y");
  await write("d/x/y/a");
  await stage.undoes("undone", "undone");
  isAsItBegan();
});

scene("a folder stays while it holds someone's file", {}, async (isAsItBegan) => {
  await makeFolder("x/y");
  fs.writeFileSync(stage.path("x/theirs"), "kept");
  const [change] = await stage.undoes("refused");
  assert.match(change.reason, /'theirs' has been put in it/);
  assert.equal(await stage.force(change), "refused");
  assert.equal(read("x/theirs"), "kept");
  fs.rmSync(stage.path("x/theirs"));
  await stage.undoes("undone");
  isAsItBegan();
});

scene(
  "a moved folder goes back, between the writes in it",
  { "d/a": { content: BINARY, mode: 0o600 } },
  async (isAsItBegan) => {
    await write("d/b");
    await move("d", "e");
    await write("e/a");
    await move("e/b", "d");
    await stage.undoes("undone", "undone", "undone", "undone");
    isAsItBegan();
  },
);

scene(
  "a later edit is refused, holds back what came before it, and yields to force",
  { a: "old", b: "old" },
  async (isAsItBegan) => {
    await write("a", "first");
    await write("b");
    await write("a", "second");
    fs.writeFileSync(stage.path("a"), "theirs");
    const [change] = await stage.undoes("refused", "undone", "waiting");
    assert.match(change.reason, /content has changed since/);
    assert.equal(read("a"), "theirs");
    assert.equal(await stage.force(change), "undone");
    await stage.undoes("undone");
    isAsItBegan();
  },
);

scene("a move is not taken back over a new file, nor once its file is edited", { a: "old", b: "old" }, async () => {
  await move("a", "x");
  await move("b", "y");
  fs.writeFileSync(stage.path("a"), "theirs");
  fs.writeFileSync(stage.path("y"), "OLD");
  const [edited, taken] = await stage.undoes("refused", "refused");
  assert.equal(await stage.force(taken), "refused");
  assert.equal(await stage.force(edited), "undone");
  assert.deepEqual(["a", "x", "b"].map(read), ["theirs", "old", "OLD"]);
});

scene(
  "nothing outside the allowed folder is stored or written",
  { "d/a": "old", out: { link: "../outside" } },
  async () => {
    const secret = join(stage.folder, "outside/a");
    fs.mkdirSync(join(stage.folder, "outside"));
    fs.writeFileSync(secret, "not to be stored");
    for (const path of [secret, "../outside/a", "out/a", "~/outside/a"]) {
      await stage.refuses("write_file", { path, content: "" }, /outside the allowed/);
      await stage.refuses("move_file", { source: path, destination: "b" }, /outside the allowed/);
    }
    await write("d/a", "not to be stored".toUpperCase());
    fs.rmSync(stage.path("d"), { recursive: true });
    fs.symlinkSync("../outside", stage.path("d"));
    const [change] = await stage.undoes("refused");
    assert.equal(await stage.force(change), "refused");
    assert.equal(fs.readFileSync(secret, "utf8"), "not to be stored");
    const stored = [stage.ledger, `${stage.ledger}-wal`].map((file) => fs.readFileSync(file, "latin1")).join();
    assert.ok(stored.includes("NOT TO BE STORED") && !stored.includes("not to be stored"));
  },
);

scene("an undo stays inside the folders that are allowed by then", { "d/a": "old", dd: "old" }, async (isAsItBegan) => {
  await write("dd");
  await move("d/a", "a");
  await write("d/b");
  await stage.allow("d");
  const [, change] = await stage.undoes("undone", "refused", "refused");
  assert.match(change.reason, /no longer in the server's allowed folders/);
  await stage.allow(".");
  await stage.undoes("undone", "undone");
  isAsItBegan();
});

scene(
  "a name that the server would take for another is refused",
  { "cafe\u0301/a": "old", "\u212a": "kelvin" },
  async (isAsItBegan) => {
    for (const path of ["caf\u00e9/a", "K"]) await stage.refuses("write_file", { path, content: "" }, /Unicode/);
    await stage.refuses("move_file", { source: "K", destination: "b" }, /no such file/);
    await write("cafe\u0301/a");
    await write("cafe\u0301/日本");
    await stage.undoes("undone", "undone");
    isAsItBegan();
  },
);

scene("a file too large to capture is not written, but can be moved", { large: "" }, async () => {
  fs.truncateSync(stage.path("large"), 17 << 20);
  await stage.refuses("write_file", { path: "large", content: "" }, /too large; the limit is 15 MiB/);
  await move("large", "moved");
  await stage.undoes("undone");
  assert.equal(fs.statSync(stage.path("large")).size, 17 << 20);
  fs.truncateSync(stage.path("large"), 15 << 20);
  await write("large");
  await stage.undoes("undone");
  assert.equal(fs.statSync(stage.path("large")).size, 15 << 20);
});

scene("what a failed call leaves is undone", {}, async (isAsItBegan) => {
  stage.plant({ call: "writeFile", then: "failEmpty" });
  await stage.refuses("write_file", { path: "a", content: "new" }, /ENOSPC/);
  assert.equal(read("a"), "");
  await stage.undoes("undone");
  isAsItBegan();
});

scene(
  "a move that replaces a file, as older servers allow, gives both back",
  { a: "one", b: { content: BINARY, mode: 0o600 } },
  async (isAsItBegan) => {
    stage.plant({ call: "lstat", then: "missing" });
    await move("a", "b");
    await stage.undoes("undone");
    isAsItBegan();
  },
);

scene("a change on a disk that Ebb does not see is never called undone", {}, async () => {
  stage.plant({ call: "writeFile", then: "ignore" });
  await write("a");
  const [change] = await stage.undoes("refused");
  assert.match(change.reason, /did not see/);
});

scene("a write that a busy server makes long after it was cancelled is undone", {}, async (isAsItBegan) => {
  const { client } = await stage.connect();
  stage.plant({ call: "writeFile", then: "stall" });
  const cancelling = new AbortController();
  const call = { name: "write_file", arguments: { path: "a", content: "late" } };
  const answer = client.callTool(call, undefined, { signal: cancelling.signal });
  while (fs.existsSync(stage.faultFile)) await setTimeout(10);
  cancelling.abort();
  await assert.rejects(answer);
  await stage.call("ebb_changes");
  await stage.undoes("undone");
  isAsItBegan();
});

const MEDDLED = [
  ["a dry run", "readFile", "edit_file", { ...editOf("a", "old", "new"), dryRun: true }, []],
  ["an edit that fails", "readFile", "edit_file", editOf("a", "absent", "new"), ["refused"]],
  ["a write", "writeFile", "write_file", { path: "b", content: "new" }, ["refused"]],
];
for (const [what, call, tool, input, statuses] of MEDDLED) {
  scene(`what someone saves during ${what} is not taken for the call's`, { a: "old" }, async (isAsItBegan) => {
    stage.plant({ call, then: "meddle" });
    await stage.attempt(tool, input);
    const [change] = await stage.undoes(...statuses);
    assert.equal(read(input.path), "theirs");
    if (!change) return;
    assert.equal(await stage.force(change), "undone");
    isAsItBegan();
  });
}

const DEATHS = [
  ["before it writes", "write_file", { path: "b", content: "new" }, { call: "writeFile", then: "die" }, []],
  [
    "with an empty file",
    "write_file",
    { path: "b", content: "new" },
    { call: "writeFile", then: "dieEmpty" },
    ["undone"],
  ],
  ["with its draft written", "write_file", { path: "a", content: "new" }, { call: "rename", then: "die" }, ["undone"]],
  [
    "before it sets the mode",
    "edit_file",
    editOf("a", "one\ntwo", "$&"),
    { call: "rename", then: "dieAfter" },
    ["undone"],
  ],
  ["after it made folders", "create_directory", { path: "x/y" }, { call: "mkdir", then: "dieAfter" }, ["undone"]],
  ["before a move", "move_file", { source: "a", destination: "b" }, { call: "rename", then: "die" }, []],
  ["after a move", "move_file", { source: "a", destination: "b" }, { call: "rename", then: "dieAfter" }, ["undone"]],
];
for (const [moment, tool, input, fault, statuses] of DEATHS) {
  scene(
    `a server that dies ${moment} needs no person`,
    { a: { content: "one\r\ntwo\r\n", mode: 0o600 } },
    async (isAsItBegan) => {
      await stage.dieIn(tool, input, fault);
      await stage.undoes(...statuses);
      isAsItBegan();
    },
  );
}

scene("an edit by someone else after a lost answer is not taken for the call's", { a: "old" }, async () => {
  await stage.dieIn("write_file", { path: "a", content: "new" }, { call: "writeFile", then: "die" });
  fs.writeFileSync(stage.path("a"), "theirs");
  await stage.undoes("unknown");
  assert.equal(read("a"), "theirs");
});

scene("an edit that only a person can settle is undone by force", { a: "  one\n  two\n" }, async (isAsItBegan) => {
  await stage.dieIn("edit_file", editOf("a", "one\ntwo", "three"), { call: "rename", then: "dieAfter" });
  const [change] = await stage.undoes("unknown");
  stage.operate("reconcile", `${change.receipt}-a0`, "--outcome", "succeeded", "--output", "{}");
  await stage.undoes("refused");
  // An undo that fails on a person's output is tried again after a pause, which a forced one waits out too.
  for (let tries = 0; (await stage.force(change)) !== "undone" && tries < 20; tries++) await setTimeout(500);
  isAsItBegan();
});
