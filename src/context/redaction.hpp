// What a log may show of a value: no secret, nothing at a configured path, and nothing unbounded.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ebb/value.hpp"

namespace ebb::logging {

/// Keys or indices from the top; an absent one is a wildcard.
using RedactionPath = std::vector<std::optional<std::string>>;

/// Reads `a.b`, `a["b-c"]`, `a.*`, `items[*].token` or `items[0]`. Nothing, if it is malformed.
std::optional<RedactionPath> parse_redaction_path(std::string_view text);

struct Redaction {
  std::vector<RedactionPath> paths;
  std::string censor = "[redacted]";
  /// Drop a matched member instead of censoring its value.
  bool remove = false;

  /// A copy that is safe to print and to write as JSON, with each map sorted by key.
  Value apply(const Value& value) const;
};

}  // namespace ebb::logging
