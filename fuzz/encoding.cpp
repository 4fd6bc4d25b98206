// Any bytes decode or are refused, and a value that came from bytes or from JSON is stored stably.
#include "value/encoding.hpp"

#include "fuzz/target.hpp"

namespace ebb::fuzzing {

void fuzz(std::string_view input) {
  for (const auto read : {decode_value, parse_json}) {
    const auto value = unless_refused([&] { return read(input); });
    if (!value) continue;
    const std::string stored = encode_value(*value);
    require(encode_value(decode_value(stored)) == stored, "a stored value reads back");
  }
}

}  // namespace ebb::fuzzing
