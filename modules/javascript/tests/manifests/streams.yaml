kind: Telo.Application
metadata: { name: Streams }
logging: { level: warn }
imports: { Assert: ebb:assert, JS: ebb:javascript, Run: ebb:run, Stream: ebb:stream }
targets:
  # Each item is made only when it is asked for, through Ebb, a second script and Ebb again.
  - { name: source, invoke: !ref naturals }
  - { name: doubled, invoke: !ref double, inputs: { input: !cel steps.source.result.output } }
  - name: read
    inputs: { input: !cel steps.doubled.result.output }
    invoke:
      kind: JS.Script
      code: |
        const { setTimeout: sleep } = require("node:timers/promises");

        async function main({ input }) {
          const seen = [globalThis.made];
          for await (const item of input) {
            await sleep(10);
            if (seen.push([item, globalThis.made]) > 3) return seen;
          }
        }
  - { invoke: !ref Assert.equals, inputs: { actual: !cel steps.read.result, expected: [0, [2, 1], [4, 2], [6, 3]] } }
  - { invoke: !ref sourceIsClosed }

  # A script loses its streams when it ends, and a later step can read what it left.
  - { name: left, invoke: { kind: Stream.Of, items: [a, b, c] } }
  - inputs: { input: !cel steps.left.result.output }
    invoke: { kind: JS.Script, code: "async function main({ input }) { await (globalThis.kept = input).next(); }" }
  - invoke:
      kind: JS.Script
      code: const main = () => require("node:assert").rejects(globalThis.kept.next(), /this stream has ended/);
  - { name: rest, invoke: !ref collect, inputs: { input: !cel steps.left.result.output } }
  - { invoke: !ref Assert.equals, inputs: { actual: !cel steps.rest.result.items, expected: [b, c] } }

  # A file is closed once nothing holds its stream, although nothing has read it.
  - invoke:
      kind: Run.Sequence
      steps:
        - { name: file, invoke: !ref openFile }
        - { name: unread, invoke: !ref double, inputs: { input: !cel steps.file.result.output } }
      outputs: { done: true }
  - invoke:
      kind: JS.Script
      code: |
        async function main() {
          if (!globalThis.file.closed) await require("node:events").once(globalThis.file, "close");
        }

  # A reader can give up on an item that never comes.
  - { name: silent, invoke: { kind: JS.Script, code: "async function* main() { await new Promise(() => {}); }" } }
  - name: impatient
    inputs: { input: !cel steps.silent.result }
    invoke:
      kind: JS.Script
      code: |
        async function main({ input }) {
          const first = input.next();
          await new Promise(setImmediate);
          await input.return();
          return first;
        }
  - { invoke: !ref Assert.equals, inputs: { actual: !cel steps.impatient.result, expected: { done: true } } }

  - name: kinds
    invoke:
      kind: JS.Script
      code: |
        const main = () => [
          new Stream([1, null, undefined]),
          (function* () { yield { at: new Date(0) }; })(),
          require("node:stream").Readable.from(["a", "b"]),
          new Response("c").body,
        ];
  - { name: list, invoke: !ref collect, inputs: { input: !cel "steps.kinds.result[0]" } }
  - { name: generator, invoke: !ref collect, inputs: { input: !cel "steps.kinds.result[1]" } }
  - { name: node, invoke: !ref collect, inputs: { input: !cel "steps.kinds.result[2]" } }
  - { name: web, invoke: !ref collect, inputs: { input: !cel "steps.kinds.result[3]" } }
  - invoke: !ref Assert.equals
    inputs:
      actual: !cel "[steps.list, steps.generator, steps.node, steps.web].map(step, step.result.items)"
      expected: [[1, null, null], [{ at: !cel timestamp(0) }], [a, b], [!cel "b'c'"]]

  - { name: letters, invoke: { kind: Stream.Of, items: [a, b] } }
  - name: together
    inputs: { input: !cel steps.letters.result.output }
    invoke:
      kind: JS.Script
      code: const main = ({ input }) => Promise.all([input.next(), input.next(), input.next(), input.next()]);
  - invoke: !ref Assert.equals
    inputs:
      actual: !cel steps.together.result
      expected: [{ done: false, value: a }, { done: false, value: b }, { done: true }, { done: true }]
---
kind: JS.Script
metadata: { name: naturals }
code: |
  async function* naturals(onClose) {
    try {
      for (;;) yield ++globalThis.made;
    } finally {
      onClose();
    }
  }

  function main() {
    let output;
    globalThis.made = 0;
    globalThis.sourceClosed = new Promise((resolve) => (output = naturals(resolve)));
    return { output };
  }
---
kind: JS.Script
metadata: { name: sourceIsClosed }
code: const main = () => globalThis.sourceClosed;
---
kind: JS.Script
metadata: { name: double }
code: |
  async function* doubled(input) {
    for await (const item of input) yield 2 * item;
  }

  const main = ({ input }) => ({ output: new Stream(doubled(input)) });
---
kind: JS.Script
metadata: { name: openFile }
code: |
  const main = () => ({ output: (globalThis.file = require("node:fs").createReadStream(process.execPath)) });
---
kind: Stream.Collect
metadata: { name: collect }
