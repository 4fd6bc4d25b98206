// The answers of `ebb runs` as text for people.
#pragma once

#include <string>

#include "ebb/value.hpp"
#include "modules/durable-local/journal/mailbox.hpp"

namespace ebb::cli {

std::string runs_text(const List& runs);
std::string run_text(const Value& report);
std::string delivery_text(const modules::durable_local::Delivery& delivery);
std::string check_text(const Value& answer);
std::string rebinding_text(const Value& answer);

}  // namespace ebb::cli
