// What a seeded sequence starts from and calls, for each server. Few names, so that calls meet.
import { FilesystemStage, MemoryStage, entity, relation } from "./stage.mjs";

export class Random {
  #state;

  constructor(seed) {
    this.#state = Math.imul(seed, 0x9e3779b1);
  }

  /** In [0, 1): the high bits of a linear congruential generator. */
  fraction() {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0;
    return this.#state / 2 ** 32;
  }

  between(low, high) {
    return low + Math.floor(this.fraction() * (high - low + 1));
  }

  pick(choices) {
    return choices[this.between(0, choices.length - 1)];
  }

  several(low, high, make) {
    return Array.from({ length: this.between(low, high) }, make);
  }
}

const FILES = ["a", "b.txt", "d/a", "d/é", "d/e/a", "x/a", "link", "way/b"];
const FOLDERS = ["d", "d/e", "x", "x/y/z", "way/x"];
const CONTENTS = ["", "one\r\ntwo\r\n", "\ufeffone\ntwo", "  one\n  two\n", "one two\n".repeat(20_000)];
const BINARY = Buffer.from("one\0\xff\xfe\r\n\x80two", "latin1");

export const filesystem = {
  Stage: FilesystemStage,

  start(random) {
    const file = () => ({
      content: random.pick([...CONTENTS, BINARY]),
      mode: random.pick([0o644, 0o600, 0o755, 0o444, 0o6750]),
    });
    const some = random.several(1, 4, () => [random.pick(["b.txt", "d/a", "d/é", "d/e/a"]), file()]);
    return { a: file(), d: { mode: 0o2750 }, link: { link: "a" }, way: { link: "d" }, ...Object.fromEntries(some) };
  },

  call(random, stage) {
    const spell = (name) => random.pick([name, stage.path(name), `~/root/${name}`, `d/../${name}`]);
    const path = (names) => spell(random.pick(names));
    const edit = () => ({ oldText: random.pick(["one", "two", "one\ntwo"]), newText: `one ${random.between(0, 99)}` });
    const write = () => ["write_file", { path: path(FILES), content: random.pick(CONTENTS) + random.between(0, 9) }];
    return random.pick([
      write,
      write,
      () => ["edit_file", { path: path(FILES), edits: random.several(1, 2, edit), dryRun: random.fraction() < 0.1 }],
      () => ["create_directory", { path: path(FOLDERS) }],
      () => ["move_file", { source: path(FILES), destination: path(FILES) }],
      () => ["move_file", { source: path(FOLDERS), destination: path(FOLDERS) }],
    ])();
  },

  /** Whether a resource accounts for a key of the stage's state: itself, what is inside it, or its draft. */
  covers: (id, path) => path.replace(/\.[0-9a-f]{32}\.tmp$/, "") === id || path.startsWith(`${id}/`),
};

const NAMES = ["Ada", "Bob", "Cy", "Di", 'É "ve"'];
const FACTS = ["one", "two", "three", "", "line\nbreak"];
const someFacts = (random) => random.several(0, 4, () => random.pick(FACTS));
const anEntity = (random) => entity(random.pick(NAMES), ...someFacts(random));
const aRelation = (random) => relation(random.pick(NAMES), random.pick(NAMES.slice(0, 2)));

export const memory = {
  Stage: MemoryStage,

  start: (random) => [
    ...random.several(2, 5, () => anEntity(random)),
    ...random.several(0, 8, () => aRelation(random)),
  ],

  call(random) {
    const some = (make) => random.several(1, 3, () => make(random));
    const name = () => random.pick(NAMES);
    return random.pick([
      () => ["create_entities", { entities: some(anEntity) }],
      () => ["delete_entities", { entityNames: random.several(1, 2, name) }],
      () => ["create_relations", { relations: some(aRelation) }],
      () => ["delete_relations", { relations: some(aRelation) }],
      () => ["add_observations", { observations: some(() => ({ entityName: name(), contents: someFacts(random) })) }],
      () => [
        "delete_observations",
        { deletions: some(() => ({ entityName: name(), observations: someFacts(random) })) },
      ],
    ])();
  },

  covers: (id, key) => JSON.parse(key).slice(0, 2).includes(id),
};
