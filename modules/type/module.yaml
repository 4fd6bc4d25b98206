kind: Telo.Library
metadata:
  name: Type
  version: 0.12.1
  description: The older name of Telo.JsonSchema, for manifests that still import it.
exports:
  kinds: [JsonSchema]
---
kind: Telo.Definition
metadata:
  name: JsonSchema
  description: A named type. The same as Telo.JsonSchema, which needs no import.
extends: Telo.JsonSchema
