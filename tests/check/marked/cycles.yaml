kind: Telo.Application
metadata: {name: Cycles}
imports: {Run: "ebb:run"}
---
kind: Run.Detach
metadata: {name: first}
invoke: !ref second  # error: CIRCULAR_DEPENDENCY first -> second -> first
---
{kind: Run.Detach, metadata: {name: second}, invoke: !ref first}
---
{kind: Run.Sequence, metadata: {name: recursive}, steps: [{name: again, invoke: !ref recursive, when: false}]}
---
kind: Telo.Definition
metadata: {name: Doll}
capability: Telo.Invocable
resources:
  - kind: Self.Doll  # error: CIRCULAR_DEPENDENCY inner -> inner
    metadata: {name: inner}
invoke: inner
