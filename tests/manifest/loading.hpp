// Loads a manifest that a test writes inline.
#pragma once

#include <string>

#include <gtest/gtest.h>

#include "manifest/load.hpp"

namespace ebb::manifest {

/// `Lib.Any` takes anything; `Lib.Flow` has a field for each annotation that the loader reads.
inline constexpr std::string_view kTestLibrary = R"(
kind: Telo.Library
metadata: {name: Library, version: 1.2.3}
exports: {resources: [shared]}
variables: {size: {type: integer, minimum: 1}, colour: {type: string, default: red}}
---
{kind: Telo.Definition, metadata: {name: Any}, capability: Telo.Invocable, schema: {x-telo-eval: runtime}}
---
kind: Telo.Definition
metadata: {name: Flow}
capability: Telo.Runnable
inputType: {type: object, required: [id]}
schema:
  required: [metadata]
  properties:
    with: {x-telo-scope: [/steps]}
    steps: {type: array, items: {$ref: "telo://manifest#/$defs/Step"}}
    port: {type: integer, default: 80, x-telo-eval: compile}
    label: {type: string}
    limits: {default: {}, properties: {rows: {default: 5}}}
    detach: {type: boolean, default: false}
    retry: {$ref: "telo://manifest#/$defs/RetryPolicy", properties: {loud: {type: boolean}}}
    inputType: {x-telo-ref: {kind: Telo.Type, use: schema}}
    body: {x-telo-ref: {kind: Telo.Executable, use: {by: /detach, cases: {false: call, true: [call, detached]}}}}
---
{kind: Self.Any, metadata: {name: shared}}
)";

inline constexpr std::string_view kTestGateway = R"(
kind: Telo.Library
metadata: {name: Gateway}
imports: {Inner: "ebb:lib"}
exports: {kinds: [Inner.Flow], resources: [Inner.shared]}
)";

/// `rest` continues an application's document that imports the two libraries. It must load cleanly.
inline Loaded load_application(const std::string& rest) {
  const Catalogue catalogue{{"lib", kTestLibrary}, {"gateway", kTestGateway}, {"unused", "not: [yaml"}};
  auto loaded = load_text(
      "kind: Telo.Application\nmetadata: {name: App}\nimports: {Lib: 'ebb:lib', Gate: 'ebb:gateway'}\n" +
          rest,
      "app.yaml", catalogue);
  for (const auto& diagnostic : loaded.diagnostics) ADD_FAILURE() << diagnostic.message << "\n" << rest;
  if (!loaded.graph.root) throw Error{"", "the manifest did not load"};
  return loaded;
}

inline const Resource& resource_named(const Loaded& loaded, std::string_view name) {
  return *loaded.graph.root->scope->named.at(name);
}

}  // namespace ebb::manifest
