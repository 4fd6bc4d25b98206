// An expression gives the same result folded or not, and of a type that the checker foresaw.
#include <sstream>

#include "cel/checker.hpp"
#include "cel/program.hpp"
#include "cel/references.hpp"
#include "fuzz/target.hpp"

namespace ebb::fuzzing {
namespace {

std::string shown(const Value& value) { return (std::ostringstream{} << value).str(); }

}  // namespace

void fuzz(std::string_view input) {
  static const Value sample =
      parse_json(R"({"id": 7, "result": {"n": 1.5, "s": "añ", "l": [1, "b", null, {}]}})");
  const auto ast = unless_refused([&] { return cel::parse(input); });
  if (!ast) return;
  cel::Environment constants;
  cel::Environment slots;
  for (const std::string& name : cel::free_variables(*ast)) {
    if (name.size() != 1 && name != "inputs" && name != "steps") continue;
    constants.define_constant(name, sample);
    slots.define_slot(name, 0);
  }
  const cel::Verdict verdict = cel::check_types(*ast, cel::kUnknownType);
  const Value* slot = &sample;
  const auto result = unless_refused([&] { return cel::compile(*ast, slots).evaluate({&slot, 1}); });
  if (!result) return;
  if (verdict.issues.empty() && !result->is_object()) {
    require((verdict.kinds & cel::only(result->type())) != 0, "the checker foresees the result's type");
  }
  if (!cel::nondeterministic_calls(*ast).empty()) return;
  const auto folded = unless_refused([&] { return cel::compile(*ast, constants).evaluate(); });
  require(folded && shown(*folded) == shown(*result), "folding keeps the result");
}

}  // namespace ebb::fuzzing
