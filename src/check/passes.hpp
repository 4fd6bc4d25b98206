// The built-in passes. Each has a file of its own.
#pragma once

#include "manifest/diagnostic.hpp"
#include "manifest/graph.hpp"

namespace ebb::check {

/// Application, library and import documents against their grammar.
void check_module_documents(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);
/// The descriptive fields of modules and kinds.
void check_metadata(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);
/// That each name can be written in CEL, and has the case of what it names.
void check_names(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);
/// That a kind's template, `base` and mappings agree with its capability and contracts.
void check_definitions(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);
/// The JSON Schemas that a manifest writes, and their annotations.
void check_schemas(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);
/// That a kind's `x-telo-schema-projection` can be read.
void check_projections(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);
/// Each resource's config against the schema of its kind.
void check_configs(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);
/// That each reference leads to a resource that its slot can use.
void check_references(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);
/// That each handler which is handed a key can take it, and that a key's settings have a key.
void check_handed_keys(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);
/// That resources can be created in some order.
void check_cycles(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);
/// That each step and boot target has the fields of one form.
void check_steps(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);
/// Written inputs and results against the contracts that they must meet.
void check_contracts(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);
/// That `catches` lists name the codes that their handlers throw.
void check_catches(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);
/// `x-telo-resource-rules` and `x-telo-referrer-rules`.
void check_rules(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);
/// Variables, secrets and ports that nothing reads.
void check_usage(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);

}  // namespace ebb::check
