kind: Telo.Application
metadata: {name: Configs}
imports:
  Run: ebb:run
  Shop: {source: ./libraries/shop.yaml, variables: {currency: EUR}}
---
kind: Run.Sequnce  # error: UNDEFINED_KIND Did you mean 'Run.Sequence'?
metadata: {name: misspelt}
---
kind: Http.Server  # error: UNDEFINED_KIND add 'Http'
metadata: {name: unimported}
---
kind: Shop.Safe  # error: KIND_NOT_EXPORTED Exported kinds: Store, Till
metadata: {name: hidden}
---
kind: Shop.Store  # error: ABSTRACT_KIND_INSTANTIATED
metadata: {name: abstract}
---
kind: Shop.Till  # error: SCHEMA_VIOLATION missing required property 'number'
metadata: {name: closed}
numbr: 1  # error: SCHEMA_VIOLATION did you mean 'number'?
---
kind: Shop.Till
metadata: {name: mistyped}
number: "1"  # error: SCHEMA_VIOLATION /number must be integer
---
kind: Run.Sequence
metadata: {name: open}
steps: []
output: {}  # error: SCHEMA_VIOLATION did you mean 'outputs'?
colour: red  # warning: UNKNOWN_FIELD 'colour'
inputs: {id: {type: string}}  # error: CONTRACT_INPUTS_SCHEMA_FORM
---
kind: Run.Value
metadata: {name: tags}
value:
  - !cel "1 +"  # error: CEL_SYNTAX_ERROR value[0]
  - "a ${{ ) }}"  # error: CEL_SYNTAX_ERROR
  - !cel "'a\nb'"  # error: CEL_SYNTAX_ERROR YAML turns
  - !literal "a ${{ ) }}"
  - !cell 1  # error: UNKNOWN_ENGINE did you mean '!cel'?
  - !include-text ../test_marked.py  # error: INCLUDE_PATH_ESCAPES_MODULE
  - !include-text "libraries/*.txt"  # error: INCLUDE_PATH_INVALID
  - !include-bytes absent.png  # error: INCLUDE_FILE_UNREADABLE
---
kind: Telo.Definition
metadata: {name: Printer}
capability: Telo.Invocable
schema:
  type: object
  properties:
    till: {x-telo-ref: {kind: Shop.Till, use: dependency}}
    options: {x-telo-schema-from: till/$defs/Options}
    defaults: {x-telo-schema-from: Shop.Till/$defs/Options}
    other: {x-telo-schema-from: till/$defs/Absent}
---
kind: Self.Printer
metadata: {name: printer}
till: {kind: Shop.Till, number: 1}
options: {copies: two}  # error: DEPENDENT_SCHEMA_MISMATCH /copies must be integer
defaults: {copies: three}  # error: DEPENDENT_SCHEMA_MISMATCH /defaults/copies must be integer
other: {}  # error: SCHEMA_FROM_MISSING_PATH
