// What `pattern` and `format` ask of a string.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace ebb::schema {

/// A regular expression in the part of ECMAScript's syntax that RE2 can run in linear time.
class Pattern {
 public:
  explicit Pattern(std::string_view source);

  const std::string& source() const { return source_; }
  /// Empty if it compiled.
  const std::string& error() const;
  bool found_in(std::string_view text) const;

 private:
  std::string source_;
  std::shared_ptr<const re2::RE2> compiled_;
};

struct Format {
  std::string_view name;
  bool (*accepts)(std::string_view text);
};

/// Null for a format that is only an annotation.
const Format* find_format(std::string_view name);

}  // namespace ebb::schema
