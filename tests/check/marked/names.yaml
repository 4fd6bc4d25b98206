kind: Telo.Application
metadata: {name: my-app}  # error: INVALID_NAME 'MyApp'
imports:
  Run: ebb:run
  console: ebb:console  # error: INVALID_TYPE_NAME uppercase
---
{kind: Run.Value, metadata: {name: my-value}, value: 1}  # error: INVALID_NAME subtraction
---
{kind: Run.Value, metadata: {name: while}, value: 1}  # error: INVALID_NAME keyword
---
{kind: Run.Value, metadata: {name: Loud}, value: 1}  # warning: NAME_CASE_CONVENTION 'loud'
---
{kind: Run.Value, metadata: {name: Loud}, value: 2}  # error: DUPLICATE_RESOURCE_NAME
---
{kind: Telo.JsonSchema, metadata: {name: shape}, schema: {}}  # error: INVALID_TYPE_NAME
---
{kind: Run.Value, value: 1}  # error: MISSING_KIND_OR_NAME metadata.name
---
{metadata: {name: kindless}}  # error: MISSING_KIND_OR_NAME 'kind'
---
kind: Run.Sequence
metadata: {name: steps}
steps:
  - {name: 1st, value: 1}  # error: INVALID_NAME step name
