// The `use` and `inputs` of an `x-telo-ref`.
#pragma once

#include <string_view>

#include "manifest/node.hpp"

namespace ebb::manifest {

/// Sets the member of `uses` that `word` names. False if it names none.
bool add_use(Uses& uses, std::string_view word);

/// The field that decides the `use` of the Reference `node`. Null unless its slot has a case map and that
/// field is present.
const Node* use_selector(const Node& node);

/// Sets `uses` and `inputs` of the Reference `node`, from its slot.
void read_slot_annotation(Node& node);

}  // namespace ebb::manifest
