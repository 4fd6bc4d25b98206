// What `ebb check` proves about actions. What it cannot tell from the manifest, the ledger refuses at run
// time.
#pragma once

#include <string_view>

#include "check/calls/call_graph.hpp"

namespace ebb::modules::effect {

/// True if the controller of `vertex` is that of the kind Effect.`name`.
bool is_effect_kind(const check::Vertex& vertex, std::string_view name);
/// The field that the controller will get, through any `base` that merely forwards it. Null if absent.
const manifest::Node* effective_field(const manifest::Resource& resource, std::string_view name);

// action_fields.cpp: what an action declares.
void check_duplicate_ids(const check::CallGraph& calls, manifest::Diagnostics& diagnostics);
void check_recover_fields(const check::CallGraph& calls, manifest::Diagnostics& diagnostics);
void check_stored_secrets(const check::CallGraph& calls, manifest::Diagnostics& diagnostics);

// boundary_contents.cpp: whether a boundary can undo what runs inside it.
void check_recovery_required(const check::CallGraph& calls, manifest::Diagnostics& diagnostics);
void check_actions_outlived(const check::CallGraph& calls, const manifest::Module& root,
                            manifest::Diagnostics& diagnostics);

// separate_runs.cpp: actions that seem to be inside a boundary, but are in a run that it only starts.
void check_separate_runs(const check::CallGraph& calls, const manifest::Module& root,
                         manifest::Diagnostics& diagnostics);

}  // namespace ebb::modules::effect
