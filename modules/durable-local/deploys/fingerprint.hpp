// What is written in a workflow's steps, as digests: all that decides what a run records, and what the ledger
// knows it by. Two versions are compared by these, so the older one need not be revived.
//
// The journal stores it, so a member keeps its meaning. It has names, and no value of a variable or a secret.
//
//   {inputs: DIGEST, bodies: [BODY...]}    The first body has the workflow's own steps.
//   BODY   BLOCK, and `deep`: a digest of what its steps give, through all that they call. Of a callee also:
//            chain      the text of each resource that the call passes through, with an action's identity
//            contracts  their input and output types
//            mappings   the `inputs` of their kinds
//            ending     what makes the result from the steps', such as `outputs`
//            computes   true if the manifest makes its result from its inputs
//            and LABEL: DIGEST for each of its decisions, and LABEL: PLACE for each of its `targets`
//   BLOCK  {steps: {NAME: STEP}}
//   STEP   {LABEL: DIGEST} for each decision, {LABEL: BLOCK} for each branch, and `callee` or `do`: PLACE
//
// A LABEL is that of the journal's path, a NAME is numbered as a label is, and a PLACE is one in `bodies`.
#pragma once

#include <string_view>

#include "manifest/graph.hpp"

namespace ebb::modules::durable_local {

/// `workflow` is of a graph without errors. `kept_steps` is a digest of all its steps, which stands for
/// whatever cannot be read from the graph.
Value fingerprint_of(const manifest::Resource& workflow, std::string_view kept_steps);

}  // namespace ebb::modules::durable_local
