// Text with `${{ }}` splits into parts that lie in order, with only delimiters and blanks between them.
#include "cel/ast.hpp"
#include "cel/interpolation.hpp"
#include "fuzz/target.hpp"
#include "value/text.hpp"

namespace ebb::fuzzing {

void fuzz(std::string_view input) {
  std::size_t covered = 0;
  const auto skip_to = [&](std::size_t offset) {
    require(offset >= covered, "parts do not overlap");
    std::string_view gap = trim(input.substr(covered, offset - covered));
    if (gap.starts_with("}}")) gap.remove_prefix(2);
    require(gap.empty() || gap == "${{", "no text is lost");
  };
  for (const cel::TextPart& part : cel::split_interpolations(input)) {
    skip_to(part.offset);
    require(input.substr(part.offset, part.text.size()) == part.text, "a part lies at its offset");
    covered = part.offset + part.text.size();
    if (part.is_expression) unless_refused([&] { return cel::parse(part.text); });
  }
  skip_to(input.size());
}

}  // namespace ebb::fuzzing
