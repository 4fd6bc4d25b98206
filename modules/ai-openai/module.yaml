kind: Telo.Library
metadata:
  name: OpenAI
  version: 0.15.4
  description: Models behind OpenAI's HTTP API, from OpenAI or any server that speaks it.
imports:
  Ai: ebb:ai
exports:
  kinds: [OpenaiModel, OpenaiImageModel]
---
kind: Telo.Definition
metadata:
  name: OpenaiModel
  description: A language model behind `/chat/completions`.
capability: Telo.Provider
extends: Ai.Model
throws:
  codes:
    ERR_HTTP_STATUS: { description: "The server refused. The data has `status`, `url` and `body`.", x-ebb-optional: true }
    ERR_OPENAI_RESPONSE: { description: "The answer is malformed, is cut short or reports an error.", x-ebb-optional: true }
    ERR_HTTP_RESPONSE_TOO_LARGE: { description: The answer is over 64 MiB., x-ebb-optional: true }
    TIMEOUT: { description: The server was silent for 10 minutes., x-ebb-optional: true }
    CONNECTION_REFUSED: { description: "No connection could be made, or it was lost.", x-ebb-optional: true }
    DNS_RESOLUTION_FAILED: { description: The server's name has no address., x-ebb-optional: true }
    SSL_ERROR: { description: The server's certificate is not trusted., x-ebb-optional: true }
schema:
  type: object
  additionalProperties: false
  required: [model, apiKey]
  properties:
    model: { description: The server's name for it., type: string, x-telo-eval: compile }
    apiKey: { description: Take it from `secrets`. It is not in `resources.NAME`., type: string, x-telo-eval: compile }
    baseUrl:
      description: Where the API is. By default OPENAI_BASE_URL, or else `https://api.openai.com/v1`.
      type: string
      x-telo-eval: compile
    options:
      description: More members of each request. A name such as `maxTokens` is sent as `max_tokens`.
      type: object
      x-telo-eval: compile
---
kind: Telo.Definition
metadata:
  name: OpenaiImageModel
  description: A model behind `/images`. Its intents are `edit`, `inpaint`, which needs a mask, and `variation`, which takes no prompt.
capability: Telo.Provider
extends: Ai.ImageModel
throws:
  codes:
    ERR_HTTP_STATUS: { description: "The server refused. The data has `status`, `url` and `body`.", x-ebb-optional: true }
    ERR_OPENAI_RESPONSE: { description: "The answer is malformed, is cut short or reports an error.", x-ebb-optional: true }
    ERR_HTTP_RESPONSE_TOO_LARGE: { description: The answer is over 64 MiB., x-ebb-optional: true }
    TIMEOUT: { description: The server was silent for 10 minutes., x-ebb-optional: true }
    CONNECTION_REFUSED: { description: "No connection could be made, or it was lost.", x-ebb-optional: true }
    DNS_RESOLUTION_FAILED: { description: The server's name has no address., x-ebb-optional: true }
    SSL_ERROR: { description: The server's certificate is not trusted., x-ebb-optional: true }
schema:
  type: object
  additionalProperties: false
  required: [model, apiKey]
  properties:
    model: { description: The server's name for it., type: string, x-telo-eval: compile }
    apiKey: { description: Take it from `secrets`. It is not in `resources.NAME`., type: string, x-telo-eval: compile }
    baseUrl:
      description: Where the API is. By default OPENAI_BASE_URL, or else `https://api.openai.com/v1`.
      type: string
      x-telo-eval: compile
    options:
      description: More members of each request. A name such as `outputFormat` is sent as `output_format`.
      type: object
      x-telo-eval: compile
  $defs:
    Intent: { type: string, enum: [edit, inpaint, variation] }
