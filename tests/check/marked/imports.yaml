kind: Telo.Application
metadata: {name: Imports}
imports:
  Typo: oci://ghcr.io/telorun/consol@0.1.0  # error: IMPORT_UNRESOLVED did you mean 'console'?
  Newer: oci://ghcr.io/telorun/run@9.0.0  # error: IMPORT_UNRESOLVED 9.0.0 of 'run' is newer than 0.25.0
  Older: oci://ghcr.io/telorun/run@0.24.2#sha256-AAAA
  Remote: oci://example.com/acme/thing@1.0.0  # error: IMPORT_UNRESOLVED fetches nothing
  Gone: ./libraries/gone  # error: IMPORT_UNRESOLVED No such file
  Bare: shop  # error: INVALID_IMPORT_SOURCE starts with './'
  Vague: ebb:run@one  # error: INVALID_IMPORT_SOURCE not a version
  Itself: ./imports.yaml  # error: INVALID_IMPORT_TARGET Telo.Application
include:
  - absent.yaml  # error: MANIFEST_UNREADABLE absent.yaml
  - "none/*.yaml"  # warning: INCLUDE_MATCHES_NOTHING
