# The server that MCP's conformance suite expects. The suite fixes the names, and the shapes of the answers.
kind: Telo.Application
metadata: { name: ConformanceFixture, version: 1.0.0 }
imports:
  Http: ebb:http-server
  Mcp: ebb:mcp-server
  Run: ebb:run
ports:
  http: { env: PORT, protocol: tcp }
targets: [!ref server]
---
kind: Http.Server
metadata: { name: server }
host: 127.0.0.1
port: !cel ports.http
mounts:
  - path: /mcp
    mount:
      kind: Mcp.HttpEndpoint
      serverInfo: { name: fixture, version: !cel module.version }
      stateful: true
      tools: [!ref Contents, !ref Questions]
      resources: [!ref Documents]
      prompts: [!ref Prompts]
  - path: /stateless
    mount:
      kind: Mcp.HttpEndpoint
      serverInfo: { name: fixture, version: !cel module.version }
      tools: [!ref Contents, !ref Questions, !ref Adaptive]
      resources: [!ref Documents]
      prompts: [!ref Prompts]
---
kind: Run.Value
metadata: { name: nothing }
value: {}
---
kind: Mcp.Progress
metadata: { name: report }
---
kind: Run.Sequence
metadata: { name: inStages }
steps:
  - { name: begun, invoke: !ref report, inputs: { to: !cel inputs.to, progress: 0, total: 100 } }
  - { name: halfway, invoke: !ref report, inputs: { to: !cel inputs.to, progress: 50, total: 100 } }
  - { name: done, invoke: !ref report, inputs: { to: !cel inputs.to, progress: 100, total: 100 } }
---
kind: Mcp.Tools
metadata: { name: Contents }
entries:
  - &tool
    name: test_simple_text
    description: A tool for the suite.
    argumentsSchema: { type: object }
    handler: !ref nothing
    inputs: {}
    result: { content: [&text { type: text, text: Low tide is at noon. }] }
  - <<: *tool
    name: test_image_content
    result:
      content:
        - &image
          type: image
          mimeType: image/png
          data: iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==
  - <<: *tool
    name: test_audio_content
    result:
      content:
        - { type: audio, mimeType: audio/wav, data: UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQIAAACAgA== }
  - <<: *tool
    name: test_embedded_resource
    result:
      content: [&embedded { type: resource, resource: { uri: "test://tides", mimeType: text/plain, text: "12:00" } }]
  - { <<: *tool, name: test_multiple_content_types, result: { content: [*text, *image, *embedded] } }
  - { <<: *tool, name: test_error_handling, result: { content: [*text], isError: true } }
  - { <<: *tool, name: test_tool_with_progress, handler: !ref inStages, inputs: { to: !cel request.progress } }
  - { <<: *tool, name: test_logging_tool }
  - <<: *tool
    name: test_custom_header
    argumentsSchema:
      type: object
      properties: { region: { type: string, x-mcp-header: Region } }
  - <<: *tool
    name: json_schema_2020_12_tool
    argumentsSchema:
      $schema: https://json-schema.org/draft/2020-12/schema
      type: object
      additionalProperties: false
      $defs:
        address: { $anchor: addressDef, type: object, properties: { city: { type: string } } }
      properties:
        address: { $ref: "#/$defs/address" }
        phone: { type: string }
        email: { type: string }
      allOf: [{ anyOf: [{ required: [phone] }, { required: [email] }] }]
      if: { required: [address] }
      then: { required: [phone] }
      else: { required: [email] }
---
kind: Mcp.Tools
metadata: { name: Questions }
entries:
  - &tool
    name: test_input_required_result_elicitation
    description: Asks the client, and repeats its answers.
    argumentsSchema: { type: object }
    ask:
      user_name: &name
        method: elicitation/create
        params:
          message: Who is there?
          requestedSchema: { type: object, required: [name], properties: { name: { type: string } } }
    handler: !ref nothing
    inputs: {}
    result: { content: [{ type: text, text: "state-ok: ${{ request.answers }}" }] }
  - { <<: *tool, name: test_streaming_elicitation }
  - <<: *tool
    name: test_input_required_result_sampling
    ask:
      capital_question: &sample
        method: sampling/createMessage
        params: { maxTokens: 20, messages: [{ role: user, content: { type: text, text: Name a harbour. } }] }
  - { <<: *tool, name: test_sampling, ask: { harbour: *sample } }
  - { <<: *tool, name: test_missing_capability, ask: { harbour: *sample } }
  - { <<: *tool, name: test_input_required_result_list_roots, ask: { client_roots: &roots { method: roots/list } } }
  - <<: *tool
    name: test_input_required_result_request_state
    ask: &confirm
      confirm:
        method: elicitation/create
        params: { message: Go on?, requestedSchema: { type: object, properties: { ok: { type: boolean } } } }
  - { <<: *tool, name: test_input_required_result_tampered_state, ask: *confirm }
  - <<: *tool
    name: test_input_required_result_multiple_inputs
    ask: { user_name: *name, greeting: *sample, client_roots: *roots }
  - <<: *tool
    name: test_input_required_result_multi_round
    ask:
      step1: *name
      step2:
        method: elicitation/create
        when: !cel has(request.answers.step1)
        params:
          message: "Which colour, ${{ request.answers.step1.content.name }}?"
          requestedSchema: { type: object, properties: { color: { type: string } } }
  - <<: *tool
    name: test_elicitation
    ask:
      account:
        method: elicitation/create
        params:
          message: !cel request.arguments.message
          requestedSchema: { type: object, properties: { username: { type: string }, email: { type: string } } }
  - <<: *tool
    name: test_elicitation_sep1034_defaults
    ask:
      form:
        method: elicitation/create
        params:
          message: Is this right?
          requestedSchema:
            type: object
            properties:
              name: { type: string, default: John Doe }
              age: { type: integer, default: 30 }
              score: { type: number, default: 95.5 }
              status: { type: string, enum: [active, inactive, pending], default: active }
              verified: { type: boolean, default: true }
  - <<: *tool
    name: test_elicitation_sep1330_enums
    ask:
      form:
        method: elicitation/create
        params:
          message: Choose.
          requestedSchema:
            type: object
            properties:
              untitledSingle: &untitled { type: string, enum: [option1, option2, option3] }
              titledSingle: { type: string, oneOf: &titled [{ const: value1, title: One }, { const: value2, title: Two }] }
              legacyEnum: { type: string, enum: [opt1, opt2], enumNames: [One, Two] }
              untitledMulti: { type: array, items: *untitled }
              titledMulti: { type: array, items: { anyOf: *titled } }
---
kind: Mcp.Tools
metadata: { name: Adaptive }
entries:
  - name: test_input_required_result_capabilities
    description: Asks only what the client can answer.
    argumentsSchema: { type: object }
    ask:
      person:
        method: elicitation/create
        when: !cel has(request.session.capabilities.elicitation)
        params: { message: Go on?, requestedSchema: { type: object, properties: {} } }
      model:
        method: sampling/createMessage
        when: !cel has(request.session.capabilities.sampling)
        params: { maxTokens: 20, messages: [{ role: user, content: { type: text, text: Go on? } }] }
    handler: !ref nothing
    inputs: {}
    result: { content: [{ type: text, text: "${{ json(request.answers) }}" }] }
---
kind: Mcp.Resources
metadata: { name: Documents }
entries:
  - uri: test://static-text
    <<: &document { description: A document for the suite., handler: !ref nothing, inputs: {} }
    name: text
    mimeType: text/plain
    result: { contents: [{ text: Low tide is at noon. }] }
  - uri: test://static-binary
    <<: *document
    name: binary
    mimeType: application/octet-stream
    result: { contents: [{ blob: !cel "bytes('tide')" }] }
  - uriTemplate: test://template/{id}/data
    <<: *document
    name: template
    mimeType: application/json
    result: { contents: [{ text: !cel json(request.arguments) }] }
---
kind: Mcp.Prompts
metadata: { name: Prompts }
entries:
  - &prompt
    name: test_simple_prompt
    description: A prompt for the suite.
    handler: !ref nothing
    inputs: {}
    result: { messages: [&question { role: user, content: { type: text, text: When is low tide? } }] }
  - <<: *prompt
    name: test_prompt_with_arguments
    arguments:
      - { name: arg1, required: true, suggestions: [paris, porto] }
      - { name: arg2, required: true }
    result:
      messages: [{ role: user, content: { type: text, text: "${{ request.arguments.arg1 }} ${{ request.arguments.arg2 }}" } }]
  - <<: *prompt
    name: test_prompt_with_embedded_resource
    arguments: [{ name: resourceUri, required: true }]
    result:
      messages:
        - { role: user, content: { type: resource, resource: { uri: !cel request.arguments.resourceUri, text: "12:00" } } }
        - *question
  - <<: *prompt
    name: test_prompt_with_image
    result:
      messages:
        - role: user
          content:
            type: image
            mimeType: image/png
            data: iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==
        - *question
  - <<: *prompt
    name: test_input_required_result_prompt
    ask:
      user_context:
        method: elicitation/create
        params: { message: Where?, requestedSchema: { type: object, properties: { context: { type: string } } } }
