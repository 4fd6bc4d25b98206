// A regular expression in ECMAScript's syntax.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace ebb::schema {

/// Runs in linear time, unless it has a look-around or a back-reference: those need backtracking.
class Pattern {
 public:
  explicit Pattern(std::string_view source);

  const std::string& source() const { return source_; }
  /// Empty if it compiled.
  const std::string& error() const { return error_; }
  /// Throws ERR_PATTERN_TOO_COSTLY if backtracking goes past its limit.
  bool found_in(std::string_view text) const { return error_.empty() && search_(text); }

 private:
  std::string source_;
  std::string error_;
  std::function<bool(std::string_view)> search_;
};

}  // namespace ebb::schema
