kind: Telo.Application
metadata: { name: Scope }
logging: { level: warn }
imports: { Assert: ebb:assert, JS: ebb:javascript }
targets:
  - { invoke: !ref count }
  - { name: again, invoke: !ref count }
  - { invoke: !ref Assert.equals, inputs: { actual: !cel steps.again.result, expected: { local: 1, shared: 2 } } }
  - name: other
    invoke:
      kind: JS.Script
      code: |
        "use strict";
        const { Stream } = require("node:stream");
        const module = "mine";

        function main() {
          const leaked = ["start", "require", "module", "exports", "main"].filter((name) => name in globalThis);
          return [globalThis.shared, typeof local, Stream.name, module, typeof this, leaked];
        }
  - invoke: !ref Assert.equals
    inputs: { actual: !cel steps.other.result, expected: [2, undefined, Stream, mine, undefined, []] }
  - { name: alias, invoke: { kind: JS.Script, code: "const main = () => telo.Stream === Stream;" } }
  - { invoke: !ref Assert.equals, inputs: { actual: !cel steps.alias.result, expected: true } }
---
kind: JS.Script
metadata: { name: count }
code: |
  let local = 0;

  function main() {
    globalThis.shared ??= 0;
    return { local: ++local, shared: ++globalThis.shared };
  }
