// Heads and trees as the values that operator.hpp describes.
#pragma once

#include "ledger/tree/tree.hpp"

namespace ebb::ledger {

Value describe(const Head& head);
Value report(const Head& head, const Tree& tree, Unit subject, bool with_payloads);

}  // namespace ebb::ledger
