kind: Telo.Application
metadata: { name: Results }
logging: { level: warn }
imports: { Assert: ebb:assert, JS: ebb:javascript }
targets:
  - name: made
    invoke:
      kind: JS.Script
      code: |
        class Point { x = 1; #hidden = 2; get derived() { return this.#hidden; } }
        class Money { cents = 150; toJSON() { return "1.50"; } }

        function main() {
          const shared = { a: 1 };
          return {
            instances: [new Point(), new Money(), new URL("http://127.0.0.1/a"), Object.create(null), Object("boxed")],
            missing: { left: undefined, list: [undefined, , 1], date: new Date(NaN) },
            collections: [new Map([["k", 1]]), new Map([[1, "v"]]), new Set([1, 1, 2]), new Headers({ a: "b" })],
            numbers: [7n, -(2n ** 63n), Float64Array.of(0.5)],
            bytes: [Uint8Array.of(1, 2, 3).subarray(1), Uint8Array.of(4).buffer, new DataView(Uint8Array.of(5).buffer)],
            error: Object.assign(new RangeError("too far"), { code: "FAR", headers: { authorization: "secret" } }),
            text: ["half \ud83c", /a+/g],
            twice: [shared, shared],
            typed: [6 / 2, 0 * -1, 0.5, 2 ** 60, NaN, new Date(0)],
          };
        }
  - invoke: !ref Assert.equals
    inputs:
      actual: !cel >-
        ['instances', 'missing', 'collections', 'numbers', 'bytes', 'error', 'text', 'twice']
        .map(key, steps.made.result[key])
      expected:
        - [{ x: 1 }, "1.50", "http://127.0.0.1/a", {}, boxed]
        - { list: [null, null, 1], date: null }
        - [{ k: 1 }, [[1, v]], [1, 2], [[a, b]]]
        - [7, -9223372036854775808, [0.5]]
        - !cel "[b'\\x02\\x03', b'\\x04', b'\\x05']"
        - { name: RangeError, message: too far, code: FAR }
        - ["half \uFFFD", /a+/g]
        - [{ a: 1 }, { a: 1 }]
  - invoke: !ref Assert.equals
    inputs:
      actual: !cel "steps.made.result.typed.map(v, type(v)) == [int, int, double, double, double, type(timestamp(0))]"
      expected: true
  - { name: silent, invoke: { kind: JS.Script, code: "function main() {} // no line ends this comment" } }
  - { invoke: !ref Assert.equals, inputs: { actual: !cel steps.silent.result, expected: null } }
