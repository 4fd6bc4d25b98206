// Heads and trees as the values that operator.hpp describes.
#pragma once

#include "ledger/operator/reading.hpp"

namespace ebb::ledger {

/// Also for the attention that only the store has added.
std::string reason_of(const Summary& summary);
Value describe(const Head& head);
/// The reading must have found its subject.
Value report(const Reading& reading, bool with_payloads);

Value millis_of(Time time);
List list_of_texts(const std::vector<std::string>& texts);

}  // namespace ebb::ledger
