// A JSON Schema (draft 7) of one document of a manifest, for completion and hints in an editor.
//
// It is looser than the checker. An editor reads `!cel x` and `!ref x` as
// strings, so a string passes in place of any value; and an alias is the author's choice, so a kind is
// recognised by the name after its dot.
#pragma once

#include "manifest/load.hpp"

namespace ebb::manifest {

Value editor_schema(const Catalogue& catalogue);

}  // namespace ebb::manifest
