#include "context/error_text.hpp"

#include <fmt/core.h>

#include "ebb/log.hpp"

namespace ebb {

std::string error_text(const Error& error) {
  std::string text = fmt::format("error[{}]: {}", error.code(), error.message());
  if (!text.ends_with('\n')) text += '\n';
  if (const std::string place = error.place(); !place.empty()) text += fmt::format("  at {}\n", place);
  return redact_secrets(text);
}

}  // namespace ebb
