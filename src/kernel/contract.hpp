// An `inputType` or `outputType`, compiled.
#pragma once

#include <string>
#include <vector>

#include "cel/program.hpp"
#include "manifest/graph.hpp"
#include "schema/schema.hpp"

namespace ebb::kernel {

class Contract {
 public:
  enum class Side { Input, Output };

  explicit Contract(const manifest::Contract& declared);

  /// The value with its numbers normalised and, for an input, its defaults filled in.
  /// Throws ERR_INPUT_INVALID, ERR_OUTPUT_INVALID or the code of a rule.
  Value apply(Value value, Side side, const manifest::Resource& target) const;

 private:
  struct Rule {
    cel::Program condition;
    const manifest::TypeRule* declared;
  };
  schema::Schema schema_;
  std::vector<Rule> rules_;
};

}  // namespace ebb::kernel
