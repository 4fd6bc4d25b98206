// A .env file is read or refused, and reads the same with a byte order mark and CRLF.
#include "fuzz/target.hpp"
#include "manifest/environment.hpp"

namespace ebb::fuzzing {

void fuzz(std::string_view input) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const auto entries = unless_refused([&] { return manifest::parse_env_file(input, ".env"); });
  if (!entries || input.starts_with(kByteOrderMark) || input.find('\r') != std::string_view::npos) return;
  std::string from_windows{kByteOrderMark};
  for (const char c : input) {
    if (c == '\n') from_windows += '\r';
    from_windows += c;
  }
  require(manifest::parse_env_file(from_windows, ".env") == *entries, "line ends make no difference");
}

}  // namespace ebb::fuzzing
