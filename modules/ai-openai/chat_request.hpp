// A model's request, in the form of `/chat/completions`.
#pragma once

#include "ebb/value.hpp"

namespace ebb::modules::ai_openai {

/// `parameters` with the `messages` and the `tools` of `request`.
Map chat_request(Map parameters, const Value& request);

}  // namespace ebb::modules::ai_openai
