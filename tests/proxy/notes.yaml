# A recipe for notes_server.py.
kind: Telo.Application
metadata: { name: Notes }
imports: { Effect: ebb:effect, Proxy: ebb:mcp-proxy, Run: ebb:run }
---
kind: Effect.Action
metadata: { name: writeNote }
id: write_note
resource: { type: note, id: !cel "inputs.title" }
capture:
  invoke: !ref Proxy.call
  inputs: { name: read_note, arguments: { title: !cel "inputs.title" } }
  output: !cel "result.structuredContent"
execute:
  invoke: !ref Proxy.call
  inputs: { name: write_note, arguments: !cel "inputs" }
recover:
  invoke: !ref restore
  inputs: { inputs: !cel "inputs", captured: !cel "captured", force: !cel "effect.conflict == 'force'" }
  refused: !cel "error.code == 'EDITED'"
---
kind: Run.Sequence
metadata: { name: writeNoteCheck }
steps:
  - name: now
    invoke: !ref Proxy.call
    inputs: { name: read_note, arguments: { title: !cel "inputs.inputs.title" } }
  - name: compare
    if: !cel "steps.now.result.structuredContent.text != inputs.inputs.text"
    then:
      - { name: refuse, throw: { code: EDITED, message: the note has been edited since } }
---
kind: Run.Sequence
metadata: { name: restore }
steps:
  - { name: check, when: !cel "!inputs.force", invoke: !ref writeNoteCheck, inputs: !cel "inputs" }
  - name: write
    invoke: !ref Proxy.call
    inputs:
      name: write_note
      arguments: { title: !cel "inputs.inputs.title", text: !cel "inputs.captured.text" }
