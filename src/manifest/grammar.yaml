# telo://manifest: the fragments that a kind's schema can refer to, then the shapes of a module's own documents.
$defs:
  JsonSchema7: {type: [object, boolean]}
  KindSchema: {type: [object, boolean]}
  ResourceRef: {type: object}
  RetryAttempts: {type: integer, minimum: 0, default: 0}
  RetryPolicy:
    type: object
    additionalProperties: false
    properties:
      attempts: {type: integer, minimum: 0, default: 0}
      initialDelay: {type: integer, minimum: 0, default: 250}
      factor: {type: number, minimum: 1, default: 2}
      maxDelay: {type: integer, minimum: 0, default: 32000}
      jitter: {type: string, enum: [none, full], default: full}
      delay: {type: string, pattern: '^[0-9]+(\.[0-9]+)?\s*(ms|s|m|h)$'}

  Dispatch:
    type: object
    additionalProperties: false
    properties:
      name: {type: string}
      invoke:
        x-telo-topology-role: invoke
        x-telo-ref: {kind: Self.Executable, use: call, inputs: /inputs}
      inputs: {type: object, x-telo-topology-role: inputs}
      when: {type: boolean}
      retry:
        $ref: "telo://manifest#/$defs/RetryPolicy"
        properties:
          nonRetryable: {type: array, items: {type: string}}
      timeout: {type: integer, minimum: 1}
  InvokeStep: {$ref: "telo://manifest#/$defs/Dispatch", required: [invoke]}

  # The fields of every form of step. The steps pass checks that each step has those of one form.
  Step:
    $ref: "telo://manifest#/$defs/Dispatch"
    required: [name]
    additionalProperties: true
    properties:
      value: {}
      if: &predicate {type: boolean, x-telo-topology-role: predicate}
      then: &branch
        type: array
        x-telo-topology-role: branch
        items: {$ref: "telo://manifest#/$defs/Step"}
      elseif:
        type: array
        x-telo-topology-role: branch-list
        items:
          type: object
          required: [if, then]
          properties: {if: *predicate, then: *branch}
      else: *branch
      while: *predicate
      do: *branch
      switch: {x-telo-topology-role: discriminator}
      cases: {type: object, x-telo-topology-role: case-map, additionalProperties: *branch}
      default: *branch
      try: *branch
      catch:
        <<: *branch
        x-telo-error-context: &error
          type: object
          additionalProperties: false
          properties: {code: {type: string}, message: {type: string}, step: {type: string}, data: {}}
      finally:
        <<: *branch
        x-telo-error-context: {<<: *error, type: [object, "null"]}
      throw:
        type: object
        required: [code]
        properties: {code: {type: string}, message: {type: string}, data: {}}

  LogLevel: {enum: [trace, debug, info, warn, error, fatal]}
  LogInterval: {type: string, pattern: '^\s*\d+(\.\d+)?\s*(ms|s|m|h)\s*$'}
  Logging:
    type: object
    additionalProperties: false
    properties:
      level: {$ref: "telo://manifest#/$defs/LogLevel"}
      attributes: {type: object}
      redact:
        type: object
        additionalProperties: false
        properties:
          paths: &strings {type: array, items: {type: string}}
          censor: {type: string}
          remove: {type: boolean}
      sampling:
        type: object
        additionalProperties: false
        properties:
          first: {type: integer, minimum: 0}
          thereafter: {type: integer, minimum: 0}
          tick: {$ref: "telo://manifest#/$defs/LogInterval"}
          sampleErrors: {type: boolean}

  Import:
    type: [string, object]
    additionalProperties: false
    required: [source]
    properties:
      kind: {const: Telo.Import}
      metadata: &named {type: object, required: [name], properties: {name: {type: string}}}
      source: {type: string}
      integrity: {type: string}
      variables: {type: object}
      secrets: {type: object}
      runtime: {type: [string, array]}
      logging: {$ref: "telo://manifest#/$defs/Logging"}

  Module:
    type: object
    additionalProperties: false
    required: [metadata]
    properties:
      kind: {}
      metadata: *named
      requires: {}
      imports: {type: object, additionalProperties: {$ref: "telo://manifest#/$defs/Import"}}
      include: *strings
      # These four say how Telo packs a module for publishing, and have no bearing on a run.
      files: *strings
      assets: *strings
      layers: {type: array}
      filesIntegrity: {type: string}

  Library:
    $ref: "telo://manifest#/$defs/Module"
    properties:
      variables: &schemas {type: object, additionalProperties: {type: object}}
      secrets: *schemas
      exports:
        type: object
        additionalProperties: false
        properties:
          kinds: {type: array}
          resources: {type: array, items: {not: {enum: [variables, secrets]}}}
          code: {type: array}

  Application:
    $ref: "telo://manifest#/$defs/Module"
    properties:
      lifecycle: {enum: [shared, isolated]}
      variables: &bound
        type: object
        additionalProperties:
          type: object
          required: [env, type]
          properties:
            env: {type: string}
            type: {enum: [string, integer, number, boolean, object, array]}
      secrets: *bound
      ports:
        type: object
        additionalProperties:
          type: object
          additionalProperties: false
          required: [env]
          properties:
            env: {type: string}
            protocol: {enum: [tcp, udp]}
            default: {type: integer, minimum: 1, maximum: 65535}
      logging:
        $ref: "telo://manifest#/$defs/Logging"
        properties:
          sinks: {type: array, items: {x-telo-ref: {kind: Self.LogSink, use: dependency}}}
      targets:
        type: array
        x-telo-step-context: {invoke: invoke, outputType: outputType}
        items:
          $ref: "telo://manifest#/$defs/Dispatch"
          additionalProperties: true
          x-telo-ref: &started {kind: [Self.Runnable, Self.Service], use: call}
          properties:
            ref: {x-telo-ref: *started}

  Definition:
    type: object
    properties:
      kind: {}
      metadata: {}
      capability: {type: string}
      extends: {}
      topology: {type: string}
      controllers: *strings
      schema: {$ref: "telo://manifest#/$defs/KindSchema"}
      status: {$ref: "telo://manifest#/$defs/JsonSchema7"}
      inputType: {type: [object, string]}
      outputType: {type: [object, string]}
      throws:
        type: object
        additionalProperties: false
        properties:
          inherit: {type: boolean}
          passthrough: {type: boolean}
          codes: *schemas
      resources: {type: array, items: {type: object}}
      invoke: &delegate
        type: [string, object]
        additionalProperties: false
        properties: {kind: {type: string}, name: {type: string}}
      run: *delegate
      provide: *delegate
      mount: *delegate
      inputs: {type: object}
      result: {type: object}
      base: {type: object}
