kind: Telo.Library
metadata:
  name: AI
  version: 0.16.4
  description: Text, pictures and agents that call tools, from any provider's models.
exports:
  kinds: [Model, Text, TextStream, ToolProvider, Tools, Agent, AgentStream, ImageModel, Image]
---
kind: Telo.JsonSchema
metadata:
  name: Content
  description: "What a message holds: text, or a list of texts and pictures."
schema:
  oneOf:
    - type: string
    - type: array
      minItems: 1
      items:
        oneOf:
          - type: object
            additionalProperties: false
            required: [type, text]
            properties: { type: { const: text }, text: { type: string } }
          - type: object
            additionalProperties: false
            required: [type, data, mediaType]
            properties:
              type: { const: image }
              data: { description: "The picture, as bytes or in base64." }
              mediaType: { type: string }
---
kind: Telo.JsonSchema
metadata:
  name: Question
  description: What a model is asked.
schema:
  type: object
  additionalProperties: false
  properties:
    prompt: { description: One message from the user., type: string }
    messages:
      description: The conversation so far, in place of `prompt`.
      type: array
      items:
        type: object
        additionalProperties: false
        required: [role, content]
        properties:
          role: { type: string, enum: [system, user, assistant] }
          content: { $ref: "telo://Self/Content" }
    system: { description: Takes the place of the resource's `system`., type: string }
    options: { description: "Each takes the place of the resource's option of that name.", type: object }
---
kind: Telo.JsonSchema
metadata:
  name: Task
  description: What an agent is asked. It may hold the results of tools.
schema:
  type: object
  additionalProperties: false
  properties:
    prompt: { description: One message from the user., type: string }
    messages:
      description: The conversation so far, in place of `prompt`.
      type: array
      items:
        type: object
        additionalProperties: false
        required: [role, content]
        properties:
          role: { type: string, enum: [system, user, assistant, tool] }
          content: { $ref: "telo://Self/Content" }
    system: { description: Takes the place of the resource's `system`., type: string }
    options: { description: "Each takes the place of the resource's option of that name.", type: object }
---
kind: Telo.JsonSchema
metadata:
  name: Usage
  description: What the answers cost.
schema:
  type: object
  additionalProperties: false
  required: [promptTokens, completionTokens, totalTokens, unit, total]
  properties:
    promptTokens: &count { type: integer, minimum: 0 }
    completionTokens: *count
    totalTokens: *count
    unit: { description: Always `tokens`., type: string }
    total: { description: "`totalTokens`, under the name that a picture's usage has too.", type: number, minimum: 0 }
---
kind: Telo.Abstract
metadata:
  name: Model
  description: A language model. It is called with `{messages, options, tools}`, and gives `{text, usage, finishReason, toolCalls}`.
capability: Telo.Provider
---
kind: Telo.Definition
metadata:
  name: Text
  description: Asks a model once, and gives its whole answer.
capability: Telo.Invocable
throws:
  codes:
    ERR_INVALID_INPUT: { description: "The call has both `prompt` and `messages`, or neither.", x-ebb-optional: true }
    ERR_CONTRACT_VIOLATION: { description: A provider answered in the wrong form., x-ebb-optional: true }
inputType:
  kind: Telo.JsonSchema
  schema: { $ref: "telo://Self/Question" }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    additionalProperties: false
    required: [text, usage, finishReason]
    properties:
      text: { type: string }
      usage: { $ref: "telo://Self/Usage" }
      finishReason: { type: string, enum: [stop, length, content-filter, error, other] }
schema:
  type: object
  additionalProperties: false
  required: [model]
  properties:
    model:
      description: The model to ask.
      x-telo-ref: { kind: Self.Model, use: call }
    system:
      description: The instructions that begin the conversation. They replace a first message with the role `system`.
      type: string
      x-telo-eval: compile
    options:
      description: Settings for the model, such as `temperature`. Each takes the place of the model's own.
      type: object
      x-telo-eval: compile
---
kind: Telo.Definition
metadata:
  name: TextStream
  description: Asks a model once, and gives its answer as it comes.
capability: Telo.Invocable
throws:
  codes:
    ERR_INVALID_INPUT: { description: "The call has both `prompt` and `messages`, or neither.", x-ebb-optional: true }
    ERR_CONTRACT_VIOLATION: { description: A provider answered in the wrong form., x-ebb-optional: true }
inputType:
  kind: Telo.JsonSchema
  schema: { $ref: "telo://Self/Question" }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    additionalProperties: false
    required: [output]
    properties:
      output:
        description: Records whose `type` is `text-delta`, and at last one with `finish` or `error`.
        x-telo-type: Telo.Stream
schema:
  type: object
  additionalProperties: false
  required: [model]
  properties:
    model:
      description: The model to ask.
      x-telo-ref: { kind: Self.Model, use: call }
    system:
      description: The instructions that begin the conversation. They replace a first message with the role `system`.
      type: string
      x-telo-eval: compile
    options:
      description: Settings for the model, such as `temperature`. Each takes the place of the model's own.
      type: object
      x-telo-eval: compile
---
kind: Telo.Abstract
metadata:
  name: ToolProvider
  description: A source of tools for an agent. It lists them, and calls one by its name.
capability: Telo.Mount
---
kind: Telo.Definition
metadata:
  name: Tools
  description: Offers resources to an agent as tools.
capability: Telo.Mount
extends: Self.ToolProvider
schema:
  type: object
  additionalProperties: false
  required: [tools]
  properties:
    tools:
      description: One entry for each tool.
      type: array
      items:
        type: object
        additionalProperties: false
        required: [tool, parameters]
        properties:
          tool:
            description: What to call.
            x-telo-ref: { kind: Telo.Executable, use: call }
          name: { description: What the model calls it. By default the resource's name., type: string, x-telo-eval: compile }
          description: { description: Tells the model what it does., type: string, x-telo-eval: compile }
          parameters:
            description: The JSON Schema of its arguments, for the model to read. Only the tool's own `inputType` is enforced.
            type: object
          inputs:
            description: The inputs of the call, computed from `arguments`. By default the arguments as they are.
            type: object
            x-telo-context:
              type: object
              properties:
                arguments: { x-telo-context-from: parameters/properties }
          result:
            description: >-
              What the model is told, computed from `result`. Text and content parts go as they are, and anything else as
              JSON. By default the whole result.
            type: [string, object, array]
            x-telo-context:
              type: object
              properties:
                result: { x-telo-context-ref-from: tool/outputType }
---
kind: Telo.Definition
metadata:
  name: Agent
  description: Asks a model, calls the tools that it wants, and asks again until it has an answer. Each run is a passive scope.
capability: Telo.Invocable
throws:
  codes:
    ERR_INVALID_INPUT: { description: "The call has both `prompt` and `messages`, or neither.", x-ebb-optional: true }
    ERR_CONTRACT_VIOLATION: { description: A provider answered in the wrong form., x-ebb-optional: true }
    ERR_AGENT_TOOL_COLLISION: { description: Two tools have one name., x-ebb-optional: true }
    ERR_AGENT_MAX_STEPS: { description: The model still wanted tools after `maxSteps` turns., x-ebb-optional: true }
    ERR_AGENT_UNKNOWN_TOOL: { description: The model asked for a tool that it was not offered., x-ebb-optional: true }
    EFFECT_OUTCOME_AMBIGUOUS: { description: The outcome of a tool's action is unknown., x-ebb-optional: true }
    EFFECT_OVERLOADED: { description: The ledger has too many scopes open., x-ebb-optional: true }
    EFFECT_STORE_UNAVAILABLE: { description: The ledger cannot be written., x-ebb-optional: true }
inputType:
  kind: Telo.JsonSchema
  schema: { $ref: "telo://Self/Task" }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    additionalProperties: false
    required: [text, usage, finishReason, steps]
    properties:
      text: { description: Of the last turn., type: string }
      usage: { $ref: "telo://Self/Usage" }
      finishReason: { type: string, enum: [stop, length, content-filter, error, tool-calls, other] }
      steps:
        description: A `{text, toolCalls, toolResults}` for each turn that called tools.
        type: array
        items: { type: object }
      effects:
        description: The ref of the run's scope, for `Effect.Rollback`. Only in an application that imports Effect.
        type: object
schema:
  type: object
  additionalProperties: false
  required: [model]
  properties:
    model:
      description: The model to ask.
      x-telo-ref: { kind: Self.Model, use: call }
    system:
      description: The instructions that begin the conversation. They replace a first message with the role `system`.
      type: string
      x-telo-eval: compile
    options:
      description: Settings for the model, such as `temperature`. Each takes the place of the model's own.
      type: object
      x-telo-eval: compile
    maxSteps:
      description: How often the model may be asked in one run.
      type: integer
      minimum: 1
      default: 8
      x-telo-eval: compile
    onMaxSteps:
      description: What to do if it then still wants tools. `return` gives its last turn as the answer.
      type: string
      enum: [throw, return]
      default: throw
    onToolError:
      description: >-
        `feedback` tells the model of a tool's error, and `throw` ends the run with it. An action's unknown outcome always
        ends the run.
      type: string
      enum: [feedback, throw]
      default: feedback
    toolProviders:
      description: Where its tools come from. They are listed in the first run.
      type: array
      items:
        type: object
        additionalProperties: false
        required: [provider]
        properties:
          provider:
            description: A source of tools.
            x-telo-ref: { kind: Self.ToolProvider, use: call }
          prefix: { description: Goes before the name of each., type: string }
          include: { description: "The only ones to offer, by their names without the prefix.", type: array, items: { type: string } }
          exclude: { description: Those not to offer., type: array, items: { type: string } }
---
kind: Telo.Definition
metadata:
  name: AgentStream
  description: An Agent that works as its stream is read, and tells of each thing as it happens.
capability: Telo.Invocable
throws:
  codes:
    ERR_INVALID_INPUT: { description: "The call has both `prompt` and `messages`, or neither.", x-ebb-optional: true }
    ERR_CONTRACT_VIOLATION: { description: A provider answered in the wrong form., x-ebb-optional: true }
    ERR_AGENT_TOOL_COLLISION: { description: Two tools have one name., x-ebb-optional: true }
    EFFECT_OVERLOADED: { description: The ledger has too many scopes open., x-ebb-optional: true }
    EFFECT_STORE_UNAVAILABLE: { description: The ledger cannot be written., x-ebb-optional: true }
inputType:
  kind: Telo.JsonSchema
  schema: { $ref: "telo://Self/Task" }
outputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    additionalProperties: false
    required: [output]
    properties:
      output:
        description: Records whose `type` is `text-delta`, `tool-call` or `tool-result`, and at last one with `finish` or `error`.
        x-telo-type: Telo.Stream
      effects:
        description: As for an Agent. The last record has it too.
        type: object
schema:
  type: object
  additionalProperties: false
  required: [model]
  properties:
    model:
      description: The model to ask.
      x-telo-ref: { kind: Self.Model, use: call }
    system:
      description: The instructions that begin the conversation. They replace a first message with the role `system`.
      type: string
      x-telo-eval: compile
    options:
      description: Settings for the model, such as `temperature`. Each takes the place of the model's own.
      type: object
      x-telo-eval: compile
    maxSteps:
      description: How often the model may be asked in one run.
      type: integer
      minimum: 1
      default: 8
      x-telo-eval: compile
    onMaxSteps:
      description: What to do if it then still wants tools. `return` gives its last turn as the answer.
      type: string
      enum: [throw, return]
      default: throw
    onToolError:
      description: >-
        `feedback` tells the model of a tool's error, and `throw` ends the run with it. An action's unknown outcome always
        ends the run.
      type: string
      enum: [feedback, throw]
      default: feedback
    toolProviders:
      description: Where its tools come from. They are listed in the first run.
      type: array
      items:
        type: object
        additionalProperties: false
        required: [provider]
        properties:
          provider:
            description: A source of tools.
            x-telo-ref: { kind: Self.ToolProvider, use: call }
          prefix: { description: Goes before the name of each., type: string }
          include: { description: "The only ones to offer, by their names without the prefix.", type: array, items: { type: string } }
          exclude: { description: Those not to offer., type: array, items: { type: string } }
---
kind: Telo.JsonSchema
metadata:
  name: Picture
  description: A picture that a model is given.
schema:
  type: object
  additionalProperties: false
  required: [data, mediaType]
  properties:
    data: { x-telo-type: Telo.Bytes }
    mediaType: { type: string }
---
kind: Telo.JsonSchema
metadata:
  name: ImageResult
  description: The pictures that a model made.
schema:
  type: object
  additionalProperties: false
  required: [images, finishReason]
  properties:
    images:
      description: It lacks those that were refused.
      type: array
      items:
        type: object
        additionalProperties: false
        required: [data, mediaType]
        properties:
          data: { x-telo-type: Telo.Bytes }
          mediaType: { type: string }
          width: &pixels { description: "In pixels, if the provider knows it.", type: integer, minimum: 1 }
          height: *pixels
          details: { description: Whatever else the provider says of it., type: object }
    finishReason:
      description: "`content-filter` if any picture was refused."
      type: string
      enum: [stop, content-filter, error, other]
    usage:
      description: Absent if the provider does not say.
      type: object
      additionalProperties: false
      required: [unit, total]
      properties:
        unit: { description: "What is counted, such as `tokens`.", type: string }
        total: { type: number, minimum: 0 }
        details: { type: object }
    text: { description: "What the model said, such as its own wording of the prompt or why it refused.", type: string }
---
kind: Telo.Abstract
metadata:
  name: ImageModel
  description: A model that makes pictures. A kind lists the intents that it serves in `$defs/Intent` of its schema.
capability: Telo.Provider
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    additionalProperties: false
    properties:
      intent: { description: What to do with `images`., type: string }
      prompt: { description: What to draw., type: string }
      images: { description: The pictures to work from., type: array, minItems: 1, items: { $ref: "telo://Self/Picture" } }
      mask: { description: It is transparent where the first picture is to be painted again., $ref: "telo://Self/Picture" }
      options: { type: object }
outputType:
  kind: Telo.JsonSchema
  schema: { $ref: "telo://Self/ImageResult" }
---
kind: Telo.Definition
metadata:
  name: Image
  description: Asks a model for pictures, from a prompt or from other pictures. A refusal is a result, not an error.
capability: Telo.Invocable
throws:
  codes:
    ERR_INVALID_INPUT: { description: "The call's `prompt`, `images` and `mask` do not suit the `intent`." }
    ERR_INVALID_REFERENCE: { description: The model's controller cannot be called. }
inputType:
  kind: Telo.JsonSchema
  schema:
    type: object
    additionalProperties: false
    properties:
      prompt: { description: What to draw., type: string }
      images: { description: The pictures to work from., type: array, minItems: 1, items: { $ref: "telo://Self/Picture" } }
      mask: { description: It is transparent where the first picture is to be painted again., $ref: "telo://Self/Picture" }
      options: { description: "Each takes the place of the resource's option of that name.", type: object }
outputType:
  kind: Telo.JsonSchema
  schema: { $ref: "telo://Self/ImageResult" }
schema:
  type: object
  additionalProperties: false
  required: [model]
  properties:
    model:
      description: The model to ask.
      x-telo-ref: { kind: Self.ImageModel, use: call }
    intent:
      description: What to do with the call's `images`, in the model's words, such as `edit`. Without it, a call has only a prompt.
      type: string
      x-telo-schema-from: model/$defs/Intent
    options:
      description: Settings for the model, such as `size`. Each takes the place of the model's own.
      type: object
      x-telo-eval: compile
