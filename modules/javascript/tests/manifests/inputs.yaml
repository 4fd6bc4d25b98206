kind: Telo.Application
metadata: { name: Inputs }
logging: { level: warn }
imports: { Assert: ebb:assert, JS: ebb:javascript, Run: ebb:run }
targets: [!ref main]
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - name: given
    value:
      text: "zażółć 🌊"
      small: !cel "9007199254740991"
      large: !cel "9223372036854775807"
      fraction: 0.1
      infinite: !cel "1.0 / 0.0"
      bytes: !cel "b'\\x00\\xff'"
      time: !cel "timestamp('1969-12-31T23:59:59.250Z')"
      length: !cel "duration('-1.5s')"
      nothing: null
      odd: [{ $ebb: stream, v: 1 }, { __proto__: { isAdmin: true } }]
  - name: seen
    inputs: { given: !cel steps.given.result }
    invoke:
      kind: JS.Script
      code: |
        const assert = require("node:assert/strict");

        function main({ given }, { signal, insideChange }) {
          const { length, ...rest } = given;
          assert.deepEqual(rest, {
            text: "zażółć 🌊",
            small: Number.MAX_SAFE_INTEGER,
            large: 2n ** 63n - 1n,
            fraction: 0.1,
            infinite: Infinity,
            bytes: Buffer.of(0, 255),
            time: new Date(-750),
            nothing: null,
            odd: JSON.parse('[{"$ebb": "stream", "v": 1}, {"__proto__": {"isAdmin": true}}]'),
          });
          assert.equal(Number(length), -1500);
          assert.deepEqual([signal.aborted, insideChange], [false, false]);
          return given;
        }
  - name: unchanged
    invoke: !ref Assert.equals
    inputs: { actual: !cel steps.seen.result, expected: !cel steps.given.result }
  - name: none
    invoke: { kind: JS.Script, code: "const main = (input) => ({ input })" }
  - name: empty
    invoke: !ref Assert.equals
    inputs: { actual: !cel steps.none.result, expected: { input: {} } }
