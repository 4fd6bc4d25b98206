# The cost of calling a script: N calls, one after the other, of one that adds 1.
kind: Telo.Application
metadata: { name: Script, version: 1.0.0 }
imports:
  Console: oci://ghcr.io/telorun/console@0.17.4
  JavaScript: oci://ghcr.io/telorun/javascript@0.12.3
  Run: oci://ghcr.io/telorun/run@0.25.0
variables:
  calls: { env: N, type: integer }
targets:
  - { name: count, invoke: !ref count }
  - invoke: !ref Console.writeLine
    inputs: { output: "total ${{ steps.count.result.total }}" }
---
kind: JavaScript.Script
metadata: { name: addOne }
code: |
  function main({ total }) {
    return { total: Number(total) + 1 };
  }
---
kind: Run.Loop
metadata: { name: count }
maxIterations: !cel "variables.calls"
steps:
  - name: add
    invoke: !ref addOne
    inputs: { total: !cel "previous == null ? 0 : previous.add.result.total" }
outputs:
  total: !cel "steps.add.result.total"
