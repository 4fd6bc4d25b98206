// A manifest's durations are never negative; CEL's durations and timestamps read back what they print.
#include "cel/program.hpp"
#include "fuzz/target.hpp"
#include "value/text.hpp"

namespace ebb::fuzzing {
namespace {

void require_round_trip(const std::string& conversion, const Value& text) {
  cel::Environment environment;
  environment.define_slot("text", 0);
  const cel::Program read = cel::compile(cel::parse(conversion + "(string(text))"), environment);
  const Value* slot = &text;
  const auto first = unless_refused([&] { return read.evaluate({&slot, 1}); });
  if (!first) return;
  slot = &*first;
  require(read.evaluate({&slot, 1}) == *first, "a time reads back");
}

}  // namespace

void fuzz(std::string_view input) {
  const auto length = unless_refused([&] { return parse_duration(input); });
  require(!length || length->count() >= 0, "a manifest's duration is not negative");
  require_round_trip("duration", input);
  require_round_trip("timestamp", input);
}

}  // namespace ebb::fuzzing
