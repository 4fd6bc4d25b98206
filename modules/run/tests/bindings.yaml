kind: Telo.Application
metadata: { name: Bindings, version: 1.0.0 }
imports: { Run: "ebb:run", Assert: "ebb:assert" }
targets: [!ref main]
---
kind: Run.Choice
metadata: { name: share }
bindings:
  label: !cel "'each gets ' + string(each)"
  each: !cel "inputs.total / inputs.people"
  ticket: !cel "uuidv4()"
choices:
  - { when: !cel "inputs.people == 0", value: nobody }
  - { when: !cel "inputs.people < 0 && each < 0", value: !cel "ticket == ticket" }
  - { when: !cel "inputs.people > 0", value: !cel "label" }
---
kind: Run.Value
metadata: { name: guarded }
bindings: { ratio: !cel "10 / inputs.n" }
value: !cel "inputs.n == 0 && inputs.careful ? 0 : ratio"
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - { name: some, invoke: !ref share, inputs: { total: 12, people: 4 } }
  - { name: none, invoke: !ref share, inputs: { total: 12, people: 0 } }
  - { name: once, invoke: !ref share, inputs: { total: 12, people: -1 } }
  - { name: unread, invoke: !ref guarded, inputs: { n: 0, careful: true } }
  - name: read
    try: [{ name: careless, invoke: !ref guarded, inputs: { n: 0, careful: false } }]
    catch: [{ name: blamed, value: !cel "error.message.contains('10 / inputs.n')" }]
  - name: uncovered
    try: [{ name: odd, invoke: !ref share, inputs: { total: -12, people: -1 } }]
    catch: [{ name: noMatch, value: !cel "error.code" }]
  - name: check
    invoke: !ref Assert.equals
    inputs:
      actual: !cel "[steps.some, steps.none, steps.once, steps.unread, steps.blamed, steps.noMatch].map(s, s.result)"
      expected: [each gets 3, nobody, true, 0, true, ERR_NO_MATCH]
