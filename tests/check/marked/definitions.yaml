kind: Telo.Library
metadata: {name: Definitions}
imports:
  Run: ebb:run
  Shop: {source: ./libraries/shop.yaml, variables: {currency: EUR}}
---
{kind: Telo.Definition, metadata: {name: A}, extends: Till}  # error: EXTENDS_MALFORMED
---
{kind: Telo.Definition, metadata: {name: A}}  # error: DUPLICATE_KIND
---
{kind: Telo.Definition, metadata: {name: B}, extends: Shop.Til}  # error: EXTENDS_UNKNOWN_TARGET mean 'Shop.Till'?
---
{kind: Telo.Definition, metadata: {name: C}, extends: Self.C}  # error: EXTENDS_CYCLE
---
kind: Telo.Definition
metadata: {name: D}
extends: Shop.Till
capability: Telo.Runnable  # error: EXTENDS_CAPABILITY_MISMATCH
---
{kind: Telo.Definition, metadata: {name: E}, capability: Telo.Executable}  # error: CAPABILITY_NOT_DECLARABLE
---
{kind: Telo.Definition, metadata: {name: F}, capability: Shop.Store}  # warning: CAPABILITY_SHADOWS_EXTENDS
---
kind: Telo.Definition
metadata:
  name: G
  deprecated: {reason: Old., replacedBy: Shop.Gone}  # warning: DEPRECATION_REPLACEMENT_UNRESOLVED
capability: Telo.Provider  # error: PROVIDER_MISSING_IMPLEMENTATION
shema: {}  # error: SCHEMA_VIOLATION did you mean 'schema'?
throws: {inherit: true}  # error: INHERIT_WITHOUT_STEP_CONTEXT
status: {required: [port]}  # error: OBSERVED_STATE_REQUIRED_FORBIDDEN
---
kind: Telo.Definition
metadata: {name: H}
extends: Shop.Till
inputType: {type: object}  # error: CONTRACT_MISSING_MAPPING `inputs:`
base:  # error: BASE_MISSING_REQUIRED 'number'
  colour: red  # error: BASE_UNKNOWN_FIELD base.colour
---
{kind: Telo.Definition, metadata: {name: I}, extends: Shop.Till, base: {number: x}}  # error: BASE_SCHEMA_MISMATCH
---
kind: Telo.Definition
metadata: {name: J}
capability: Telo.Invocable
outputType: {type: object, required: [total]}
resources:
  - kind: Run.Value
    metadata: {name: "${{ self.name }}-sum"}
    inputType: {type: object, required: [terms]}
    value: 1
invoke: {kind: Run.Value, name: !cel "self.name + '-sum'"}
inputs: {term: 1}  # error: TEMPLATE_TARGET_MISMATCH 'terms'
result: {sum: 1}  # error: TEMPLATE_TARGET_MISMATCH 'total'
run: absent  # error: TEMPLATE_TARGET_UNKNOWN {self}-sum
---
kind: Telo.Definition
metadata: {name: K}
capability: Telo.Invocable
resources: [{kind: Run.Sequence, metadata: {name: flow}, steps: []}]
run: flow
provide:  # error: PROVIDE_ON_NON_PROVIDER | error: PROVIDE_DISPATCHER_CONFLICT | error: PROVIDE_TARGET_NOT_INVOCABLE
  name: flow
  kind: Run.Value  # error: PROVIDE_KIND_MISMATCH
mount: flow  # error: MOUNT_ON_NON_MOUNT | error: MOUNT_DISPATCHER_CONFLICT | error: MOUNT_TARGET_NOT_MOUNTABLE
---
{kind: Telo.Definition, metadata: {name: L}, capability: Telo.Mount, mount: x}  # error: MOUNT_TARGET_UNKNOWN
---
kind: Telo.Definition
metadata: {name: M}
capability: Telo.Provider
provide: {name: x}  # error: PROVIDE_TARGET_UNKNOWN
