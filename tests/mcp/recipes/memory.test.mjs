// recipes/memory-server.yaml, with the real server.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { MemoryStage, entity, relation } from "./stage.mjs";

const stage = new MemoryStage();
after(() => stage.close());

const ADA = entity("Ada", "one", "two", "one", "three");
const BOB = entity("Bob");
const KNOWS = relation("Ada", "Bob");
const DANGLING = relation("Ghost", "Ada");
const GRAPH = [ADA, BOB, KNOWS, KNOWS, DANGLING];

const create = (...entities) => stage.call("create_entities", { entities });
const remove = (...entityNames) => stage.call("delete_entities", { entityNames });
const additionOf = (entityName, ...contents) => ({ entityName, contents });
const deletionOf = (entityName, ...observations) => ({ entityName, observations });

/** `body` starts from GRAPH and a checkpoint. It gets a function which asserts that all is as it began. */
function scene(title, body) {
  test(title, async () => {
    const began = stage.seed(GRAPH);
    await stage.call("ebb_checkpoint");
    await body(() => assert.deepEqual(stage.state(), began));
  });
}

scene("what was there already is not removed with what was added", async (isAsItBegan) => {
  await create(entity("Ada", "other"), entity("Cy", "first"), entity("Cy", "second"));
  await stage.call("create_relations", { relations: [KNOWS, relation("Bob", "Ada"), relation("Bob", "Ada")] });
  await stage.call("add_observations", {
    observations: [additionOf("Ada", "two", "x", "x"), additionOf("Cy", "second"), additionOf("Ada", "x", "y")],
  });
  await stage.undoes("undone", "undone", "undone");
  isAsItBegan();
});

scene("a deleted entity comes back with its relations", async (isAsItBegan) => {
  await remove("Ada", "Nobody");
  assert.deepEqual(Object.keys(stage.state()), ['["Bob"]']);
  await stage.undoes("undone");
  isAsItBegan();
});

scene("a relation to an entity that does not exist outlasts the undo of that name's changes", async (isAsItBegan) => {
  for (const change of [() => create(entity("Ghost")), () => remove("Ghost")]) {
    await change();
    await stage.undoes("undone");
    isAsItBegan();
  }
});

scene("only what was really deleted comes back, in its order", async (isAsItBegan) => {
  await stage.call("delete_observations", {
    deletions: [deletionOf("Ada", "one", "never"), deletionOf("Nobody", "x")],
  });
  await stage.call("delete_relations", { relations: [KNOWS, relation("Bob", "Ada")] });
  await stage.undoes("undone", "undone");
  isAsItBegan();
});

scene("a call that the server refuses leaves nothing to undo", async (isAsItBegan) => {
  await stage.refuses(
    "add_observations",
    { observations: [additionOf("Ada", "x"), additionOf("Nobody", "x")] },
    /not found/,
  );
  await stage.undoes();
  isAsItBegan();
});

scene("all of 20 concurrent writes are kept, and undone", async (isAsItBegan) => {
  const names = Array.from({ length: 20 }, (_, index) => `New ${index}`);
  await Promise.all(names.map((name) => create(entity(name))));
  assert.ok(names.every((name) => JSON.stringify([name]) in stage.state()));
  await stage.undoes(...names.map(() => "undone"));
  isAsItBegan();
});

scene("someone else's change to another entity stays", async () => {
  await create(entity("Cy"));
  stage.seed([...GRAPH, entity("Cy"), entity("Theirs")]);
  await stage.undoes("undone");
  assert.deepEqual(stage.state(), stage.seed([...GRAPH, entity("Theirs")]));
});

scene("half of a surrogate pair is stored as the undo will look for it", async (isAsItBegan) => {
  await create(entity("cut \ud83d"));
  await stage.undoes("undone");
  isAsItBegan();
});

const ADD = ["add_observations", { observations: [additionOf("Bob", "ours")] }];
const DELETE = ["delete_observations", { deletions: [deletionOf("Ada", "one")] }];
const RELATIONS = [KNOWS, KNOWS, DANGLING];
// The call, the graph as someone has left it since, the reason, and the graph after a forced undo.
const CONFLICTS = [
  [["create_entities", { entities: [entity("Cy")] }], [...GRAPH, entity("Cy", "theirs")], /Cy has changed/, GRAPH],
  [
    ["create_entities", { entities: [entity("Cy")] }],
    [...GRAPH, entity("Cy"), relation("Bob", "Cy")],
    /Bob knows Cy/,
    GRAPH,
  ],
  [["delete_entities", { entityNames: ["Ada"] }], [BOB, entity("Ada", "theirs")], /Ada has changed/, GRAPH],
  [["delete_relations", { relations: [KNOWS] }], [ADA, DANGLING], /Bob has been deleted/, [ADA, ...RELATIONS]],
  [ADD, [ADA, entity("Bob", "ours", "theirs")], /Bob has changed/, [ADA, entity("Bob", "theirs")]],
  [DELETE, [entity("Ada", "two", "theirs")], /Ada has changed/, [entity("Ada", "theirs", ...ADA.observations)]],
  [DELETE, [entity("Ada")], /Ada has changed/, [ADA]],
  [DELETE, [BOB], /Ada has changed/, [BOB, ADA]],
];
for (const [[tool, input], theirs, reason, forced] of CONFLICTS) {
  scene(`the undo of ${tool} is refused, until it is forced, as ${reason.source}`, async () => {
    await stage.call(tool, input);
    const changed = stage.seed(theirs);
    const [change] = await stage.undoes("refused");
    assert.match(change.reason, reason);
    assert.deepEqual(stage.state(), changed);
    assert.equal(await stage.force(change), "undone");
    assert.deepEqual(stage.state(), stage.seed(forced));
  });
}

scene("an undo that puts observations in order goes on after each of its steps", async (isAsItBegan) => {
  for (const skip of [1, 2, 3]) {
    await stage.call(...DELETE);
    await stage.dieIn("ebb_undo", {}, { call: "rename", then: "die", skip });
    assert.ok((await stage.undo()).complete);
    isAsItBegan();
  }
});

const CALLS = [
  ["create_entities", { entities: [entity("Ghost")] }],
  ["delete_entities", { entityNames: ["Ada"] }],
  ["create_relations", { relations: [relation("Bob", "Ada")] }],
  ["delete_relations", { relations: [KNOWS] }],
  ADD,
  DELETE,
];
for (const [tool, input] of CALLS) {
  scene(`a server that dies in ${tool}, or in its undo, needs no person`, async (isAsItBegan) => {
    await stage.dieIn(tool, input, { call: "rename", then: "die" });
    await stage.undoes();
    await stage.dieIn(tool, input, { call: "rename", then: "dieAfter" });
    await stage.dieIn("ebb_undo", {}, { call: "rename", then: "dieAfter" });
    assert.ok((await stage.undo()).complete);
    isAsItBegan();
  });
}
