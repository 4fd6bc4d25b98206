#include "context/error_text.hpp"

#include <fmt/core.h>

#include "ebb/log.hpp"

namespace ebb {

std::string error_text(const Error& error) {
  std::string text = fmt::format("error[{}]: {}", error.code(), error.message());
  if (!text.ends_with('\n')) text += '\n';
  for (std::exception_ptr next = error.cause(); next;) {
    const Error cause = Error::from(next);
    if (text.find(cause.message()) == std::string::npos)
      text += fmt::format("  because: {}\n", cause.message());
    next = cause.cause();
  }
  if (const std::string place = error.place(); !place.empty()) text += fmt::format("  at {}\n", place);
  return redact_secrets(text);
}

}  // namespace ebb
