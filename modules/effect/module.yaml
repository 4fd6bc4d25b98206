kind: Telo.Library
metadata:
  name: Effect
  version: 0.1.0
  description: Outside changes with durable receipts, which are undone when the work around them fails or its process dies.
exports:
  kinds: [Action, AfterKept, Boundary, Scope, Rollback, Recover, Reconcile, Drain]
---
kind: Telo.Definition
metadata:
  name: Action
  description: One change to the outside world, with the way to undo it. A step that calls it also gets `steps.NAME.receipt`.
capability: Telo.Invocable
throws:
  codes:
    EFFECT_REFUSED: { description: "`refused` held: the change did not happen. The original error is the cause." }
    EFFECT_OUTCOME_AMBIGUOUS:
      description: It is unknown whether the change happened. The worker or a person settles that.
      x-ebb-optional: true
    EFFECT_RESOURCE_FAILED: { description: "`resource` failed, so nothing was sent.", x-ebb-optional: true }
    EFFECT_CAPTURE_FAILED: { description: "`capture` failed, so nothing was sent.", x-ebb-optional: true }
    EFFECT_RECOVERY_REQUIRED:
      description: It is irreversible and its boundary is required, or a boundary outlives the `with:` that declares it.
      x-ebb-optional: true
    EFFECT_ZONE_VIOLATED: { description: It was called inside an atomic zone., x-ebb-optional: true }
    EFFECT_SCOPE_TERMINAL: { description: The scope has ended or is rolled back., x-ebb-optional: true }
    EFFECT_LIMIT_EXCEEDED: { description: A payload or a nesting is past the ledger's limit., x-ebb-optional: true }
    EFFECT_OVERLOADED: { description: The ledger has too many scopes open., x-ebb-optional: true }
    EFFECT_STORE_UNAVAILABLE: { description: The ledger cannot be written., x-ebb-optional: true }
schema:
  type: object
  additionalProperties: false
  required: [execute]
  x-ebb-step-fields: { receipt: {} }
  x-telo-violates-zone:
    atomic: an action's receipt would outlive the write that the zone discards; put the transaction inside `execute`
  properties:
    id:
      description: Its name in the ledger. By default `<module>.<name>`. Receipts find their action again by it.
      type: string
      minLength: 1
      x-telo-eval: compile
    version:
      description: Raise it when old receipts no longer suit `recover`, and keep the old version deployed while they matter.
      type: integer
      minimum: 1
      default: 1
    inputType:
      description: What callers must send. Its defaults are filled in.
      x-telo-ref: { kind: Telo.Type, use: schema }
    outputType:
      description: What the result must be.
      x-telo-ref: { kind: Telo.Type, use: schema }
    resource:
      description: What it changes, computed from `inputs` and `captured`. One resource, or a list of them. Operators search by type and id.
      type: [object, array]
      additionalProperties: false
      required: [type]
      x-telo-context:
        type: object
        properties:
          inputs: &inputs { type: object, x-telo-context-from: inputType }
          captured: &captured
            x-ebb-value-from: { sources: [[/capture/output, /capture/invoke]] }
      properties: &resource-fields
        type: { description: "The sort of thing, as in `order`.", type: string }
        id: { description: Which one., type: [string, integer] }
        namespace: { description: Where it lives., type: string }
        attributes:
          description: More about it.
          type: object
          additionalProperties: { type: [string, number, boolean] }
      items: { type: object, additionalProperties: false, required: [type], properties: *resource-fields }
    capture:
      description: A read that runs first. The other fields see what it gives as `captured`.
      type: object
      additionalProperties: false
      required: [invoke]
      x-telo-context:
        type: object
        properties: &capture-names
          inputs: *inputs
          effect:
            type: object
            additionalProperties: false
            properties:
              idempotencyKey: { type: string }
              receiptId: { type: string }
              conflict: { type: string }
              scope: { description: "The ref of the action's scope, as `boundary.ref` gives it.", type: object }
              attempt:
                description: Counts from 1. It is stored, and rises only when every send under it has certainly failed.
                type: integer
      properties:
        invoke: &call
          description: What to call.
          x-telo-ref: { kind: Telo.Executable, use: call, inputs: /inputs }
        inputs: &call-inputs { description: The inputs of that call., type: object }
        output: &capture-output
          description: What to keep, computed from `result`. By default all of it.
          x-telo-context:
            type: object
            properties:
              <<: *capture-names
              result: &result
                x-ebb-value-from: { sources: [[invoke]] }
    execute:
      description: The change. Its expressions see `inputs`, `captured` and `effect`, and its output is the action's result.
      type: object
      additionalProperties: false
      required: [invoke]
      x-telo-context:
        type: object
        properties: &execute-names { <<: *capture-names, captured: *captured }
      properties: &change
        invoke: *call
        inputs: *call-inputs
        timeout:
          description: The milliseconds that one send may take. Past them, its outcome is unknown.
          type: integer
          minimum: 1
        output: &output
          <<: *capture-output
          x-telo-context: &execute-result
            type: object
            properties: { <<: *execute-names, result: *result }
        idempotent:
          description: Your reason why sending it again with the same key is harmless.
          type: string
          pattern: '\S'
        idempotentFor:
          description: How long that holds, counted from the first send. By default `24h`. Later, a person decides.
          type: string
          pattern: &duration '^[0-9]+(\.[0-9]+)?\s*(ms|s|m|h|d)$'
        verify: &verify
          description: Asks the other side what became of a send in doubt.
          type: object
          additionalProperties: false
          required: [invoke, succeeded, failed, after]
          properties: &verify-fields
            invoke: &fresh-call
              <<: *call
              x-ebb-fresh-context: the worker may run it from the stored receipt, long after its caller has gone
            inputs: *call-inputs
            succeeded: &succeeded
              description: Whether `result` shows that the change happened.
              type: boolean
              x-telo-context: *execute-result
            failed: &failed
              description: Whether `result` shows that it did not. If neither holds, it is still unknown.
              type: boolean
              x-telo-context: *execute-result
            output: *output
            after:
              description: How long a slow request may still land. Until then `failed` does not count, and no undo starts.
              type: string
              pattern: *duration
        refused: &refused
          description: Whether `error` proves that the change did not and will not happen.
          type: boolean
          x-telo-context:
            type: object
            properties: { <<: *execute-names, error: {} }
        retry:
          description: Sends again with the same receipt and key. After an unknown outcome, only if it is `idempotent`.
          $ref: "telo://manifest#/$defs/RetryPolicy"
          properties:
            nonRetryable: { description: Codes that end the retries., type: array, items: { type: string } }
      dependentRequired: &needs-idempotent { idempotentFor: [idempotent] }
    recover:
      description: >-
        The change that undoes it, which needs an `invoke` unless it is `unneeded`. It also sees `output` and
        `resource`. Without it, the action is irreversible.
      type: object
      additionalProperties: false
      if: { required: [unneeded] }
      else: { required: [invoke] }
      x-telo-context:
        type: object
        properties: &recover-names
          <<: *execute-names
          output:
            x-ebb-value-from:
              sources: [[/execute/output, /execute/invoke], [/execute/verify/output, /execute/verify/invoke]]
              contract: outputType
          resource:
            x-ebb-value-from: { sources: [[/resource]] }
      properties:
        <<: *change
        invoke: *fresh-call
        output: &recover-output
          description: Computed from `result`, and not kept. If that fails, the recovery's outcome is unknown.
          x-telo-context: &recover-result
            type: object
            properties: { <<: *recover-names, result: *result }
        verify:
          <<: *verify
          properties:
            <<: *verify-fields
            succeeded: { <<: *succeeded, x-telo-context: *recover-result }
            failed: { <<: *failed, x-telo-context: *recover-result }
            output: *recover-output
        refused:
          <<: *refused
          x-telo-context:
            type: object
            properties: { <<: *recover-names, error: {} }
        onConflict:
          description: >-
            What to do when another scope has since changed the same resource. `list` sends no undo, and lists a
            conflict that `force` overrides. It needs a `resource` with an `id`.
          type: string
          enum: [overwrite, list]
          default: overwrite
          x-telo-eval: compile
        unneeded:
          description: Your reason why the change needs no undo. It stands alone in `recover`.
          type: string
          pattern: '\S'
          x-telo-eval: compile
      dependentRequired: *needs-idempotent
---
kind: Telo.Definition
metadata:
  name: AfterKept
  description: >-
    Queues an action with the inputs of this call. It is stored with the current boundary, and sent once the outermost
    boundary is kept. A rollback drops it, or ignores it if it has been sent.
capability: Telo.Invocable
throws:
  codes:
    EFFECT_RESOURCE_FAILED: { description: "The action's `resource` failed, so it is not queued.", x-ebb-optional: true }
    EFFECT_CAPTURE_FAILED: { description: "The action's `capture` failed, so it is not queued.", x-ebb-optional: true }
    EFFECT_RECOVERY_NOT_DURABLE: { description: The inputs are not data that can be stored., x-ebb-optional: true }
    EFFECT_RECOVERY_REQUIRED: { description: "A boundary outlives the `with:` that declares the action.", x-ebb-optional: true }
    EFFECT_INVALID: { description: It was called from inside another action of its scope., x-ebb-optional: true }
    EFFECT_OUTCOME_AMBIGUOUS: { description: It is unknown whether it was stored., x-ebb-optional: true }
    EFFECT_ZONE_VIOLATED: { description: It was called inside an atomic zone., x-ebb-optional: true }
    EFFECT_SCOPE_TERMINAL: { description: The scope has ended or is rolled back., x-ebb-optional: true }
    EFFECT_LIMIT_EXCEEDED: { description: The inputs are past the ledger's limit., x-ebb-optional: true }
    EFFECT_OVERLOADED: { description: The ledger has too many scopes open., x-ebb-optional: true }
    EFFECT_STORE_UNAVAILABLE: { description: The ledger cannot be written., x-ebb-optional: true }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    additionalProperties: false
    required: [receipt]
    properties:
      receipt: { description: "The ref of the queued action's receipt.", type: object }
schema:
  type: object
  additionalProperties: false
  required: [action]
  x-telo-violates-zone:
    atomic: a queued action would outlive the write that the zone discards; queue it outside the transaction
  properties:
    action:
      description: The action to send. It needs no `recover`, and one that it has is not used.
      x-telo-ref: { kind: Self.Action, use: [call, dependency] }
      x-ebb-fresh-context: it is sent from the stored receipt, after its caller's boundary has ended
---
kind: Telo.Definition
metadata:
  name: Boundary
  description: Runs steps. If they fail or the process dies, it undoes the actions that they called, last first.
capability: Telo.Invocable
throws:
  inherit: true
  codes:
    EFFECT_ROLLBACK_PARTIAL: { description: Something could not be undone. The data is the rollback's result. }
    EFFECT_OUTCOME_AMBIGUOUS: { description: Its end could not be recorded., x-ebb-optional: true }
    EFFECT_OVERLOADED: { description: The ledger has too many scopes open., x-ebb-optional: true }
    EFFECT_STORE_UNAVAILABLE: { description: The ledger cannot be written., x-ebb-optional: true }
    EFFECT_KEY_BUSY: { description: An earlier call with this key is still running., x-ebb-optional: true }
    EFFECT_KEY_UNSETTLED: { description: That call is neither kept nor wholly undone., x-ebb-optional: true }
    EFFECT_KEY_MISMATCH: { description: That call had other inputs., x-ebb-optional: true }
schema:
  type: object
  additionalProperties: false
  required: [steps]
  x-ebb-takes-key: { insteadOf: key, tunedBy: keyLifetime }
  properties:
    recovery:
      description: "`required` refuses irreversible actions. `best-effort` admits them, and reports them if it rolls back."
      type: string
      enum: [required, best-effort]
      default: required
    order:
      description: >-
        Which undos wait for a later one that is unfinished. With `resource`, those that share a resource with it,
        if either action has a `capture`. With `strict`, all.
      type: string
      enum: [strict, resource]
      default: resource
    key:
      description: >-
        Computed from `inputs`. The boundary runs once for each key, and a repeat gets the kept result. Null stands for
        none. Only an outermost boundary can have one.
      type: [string, integer, "null"]
      x-telo-context:
        type: object
        properties:
          inputs: { type: object, x-telo-context-from: inputType }
    keyLifetime:
      description: How long a key, its own or a trigger's, is remembered once its scope is finished. By default `24h`.
      type: string
      pattern: '^[0-9]+(\.[0-9]+)?\s*(ms|s|m|h|d)$'
    inputType:
      description: What callers must send. Its defaults are filled in.
      x-telo-ref: { kind: Telo.Type, use: schema }
    outputType:
      description: What the result must be. A result that is not rolls the boundary back.
      x-telo-ref: { kind: Telo.Type, use: schema }
    steps:
      description: The steps. They see `inputs` and `boundary.ref`.
      x-telo-topology-role: steps
      x-telo-provides-zone: true
      type: array
      items: { $ref: "telo://manifest#/$defs/Step" }
      x-telo-context: &body
        type: object
        properties:
          inputs: { type: object, x-telo-context-from: inputType }
          boundary: { type: object, additionalProperties: false, properties: { ref: { type: object } } }
    outputs:
      description: The result, computed from `steps`, `inputs` and `boundary`. Without it, the result is `steps`.
      type: object
      x-telo-context: *body
      x-telo-value-schema-from: outputType
---
kind: Telo.Definition
metadata:
  name: Scope
  description: Runs steps and gathers the actions that they call, but undoes them only when asked.
capability: Telo.Invocable
throws:
  inherit: true
  codes:
    EFFECT_OUTCOME_AMBIGUOUS: { description: Its end could not be recorded., x-ebb-optional: true }
    EFFECT_OVERLOADED: { description: The ledger has too many scopes open., x-ebb-optional: true }
    EFFECT_STORE_UNAVAILABLE: { description: The ledger cannot be written., x-ebb-optional: true }
    EFFECT_SCOPE_BUSY: { description: Another process stays in the scope with this key., x-ebb-optional: true }
schema:
  type: object
  additionalProperties: false
  required: [steps]
  dependentRequired: { keyLifetime: [key] }
  properties:
    order:
      description: >-
        Which undos wait for a later one that is unfinished. With `resource`, those that share a resource with it,
        if either action has a `capture`. With `strict`, all.
      type: string
      enum: [strict, resource]
      default: resource
    key:
      description: >-
        Computed from `inputs`. All calls with one key are in one scope, whichever process makes them. Null stands for
        none. Only an outermost scope can have one.
      type: [string, integer, "null"]
      x-telo-context:
        type: object
        properties:
          inputs: { type: object, x-telo-context-from: inputType }
    keyLifetime:
      description: How long a key is remembered once its scope is finished. By default `24h`.
      type: string
      pattern: '^[0-9]+(\.[0-9]+)?\s*(ms|s|m|h|d)$'
    inputType:
      description: What callers must send. Its defaults are filled in.
      x-telo-ref: { kind: Telo.Type, use: schema }
    outputType:
      description: What the result must be.
      x-telo-ref: { kind: Telo.Type, use: schema }
    steps:
      description: The steps. They see `inputs` and `boundary.ref`.
      x-telo-topology-role: steps
      x-telo-provides-zone: true
      type: array
      items: { $ref: "telo://manifest#/$defs/Step" }
      x-telo-context: &body
        type: object
        properties:
          inputs: { type: object, x-telo-context-from: inputType }
          boundary: { type: object, additionalProperties: false, properties: { ref: { type: object } } }
    outputs:
      description: The result, computed from `steps`, `inputs` and `boundary`. Without it, the result is `steps`.
      type: object
      x-telo-context: *body
      x-telo-value-schema-from: outputType
---
kind: Telo.Definition
metadata:
  name: Rollback
  description: Undoes what is left of a scope. Gives `scope`, `status`, `units`, `startedAt` and `completedAt`.
capability: Telo.Invocable
throws:
  codes:
    EFFECT_SCOPE_NOT_FOUND: { description: "The ref leads to no scope, or there is none around.", x-ebb-optional: true }
    EFFECT_SCOPE_TERMINAL: { description: The caller runs in a boundary inside that scope., x-ebb-optional: true }
    EFFECT_SCOPE_BUSY: { description: Another live process is working on it., x-ebb-optional: true }
    EFFECT_ZONE_VIOLATED: { description: An undo needs the transaction that the caller is inside., x-ebb-optional: true }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    additionalProperties: false
    properties:
      scope: { description: "A `boundary.ref`. Without it, the enclosing scope." }
      reason: { description: Kept in the audit., type: string }
      conflict:
        description: What each `recover` sees as `effect.conflict`. `force` also sends an undo that `onConflict` would list.
        enum: [fail, force]
        default: fail
schema: { type: object, additionalProperties: false }
---
kind: Telo.Definition
metadata:
  name: Recover
  description: Undoes one receipt. Gives `unitId`, `effectIds`, `status` and, if there are any, `resource` and `error`.
capability: Telo.Invocable
throws:
  codes:
    EFFECT_RECEIPT_NOT_FOUND: { description: The ref leads to no receipt., x-ebb-optional: true }
    EFFECT_SCOPE_NOT_FOUND: { description: The ref is a scope's., x-ebb-optional: true }
    EFFECT_SCOPE_TERMINAL: { description: The caller is that receipt's own undo., x-ebb-optional: true }
    EFFECT_ZONE_VIOLATED: { description: The undo needs the transaction that the caller is inside., x-ebb-optional: true }
    EFFECT_SCOPE_BUSY: { description: Another live process is working on its scope., x-ebb-optional: true }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    additionalProperties: false
    required: [receipt]
    properties:
      receipt: { description: A `steps.NAME.receipt`. }
      reason: { description: Kept in the audit., type: string }
      conflict:
        description: What `recover` sees as `effect.conflict`. `force` also sends an undo that `onConflict` would list.
        enum: [fail, force]
        default: fail
schema: { type: object, additionalProperties: false }
---
kind: Telo.Definition
metadata:
  name: Reconcile
  description: Settles an unknown outcome of an execution or a recovery. Gives the receipt.
capability: Telo.Invocable
throws:
  codes:
    EFFECT_OUTCOME_AMBIGUOUS: { description: "The ref leads to no receipt, or what it names is settled.", x-ebb-optional: true }
    EFFECT_SCOPE_BUSY: { description: Another live process is working on its scope., x-ebb-optional: true }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    additionalProperties: false
    required: [receipt, outcome, reason]
    properties:
      receipt:
        description: >-
          A receipt's ref, or `error.data.attempt` of EFFECT_OUTCOME_AMBIGUOUS. That names the one attempt in doubt,
          so an answer that comes after it was settled is refused.
      outcome: { description: What really happened., enum: [succeeded, failed] }
      output: { description: What a successful execution gave. `recover` will see it. }
      reason: { description: Kept in the audit., type: string }
schema: { type: object, additionalProperties: false }
---
kind: Telo.Definition
metadata:
  name: Drain
  description: >-
    Does what is due in the ledger now, such as undoing what a killed process left. Gives `listed`: the scopes that
    still want attention.
capability: Telo.Invocable
throws:
  codes:
    EFFECT_STORE_UNAVAILABLE: { description: The ledger cannot be read or written., x-ebb-optional: true }
inputType:
  kind: Telo.JsonSchema
  schema: { type: object, additionalProperties: false }
schema: { type: object, additionalProperties: false }
---
kind: Telo.Definition
metadata:
  name: Ledger
  description: The application's one ledger and its worker, set up by EBB_LEDGER, EBB_LEASE, EBB_RETENTION, EBB_HISTORY and EBB_CAPACITY.
capability: Telo.Service
schema: { type: object, additionalProperties: false }
---
kind: Self.Ledger
metadata: { name: ledger }
