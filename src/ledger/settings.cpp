#include "ledger/settings.hpp"

#include <fmt/format.h>

#include "value/parse_number.hpp"
#include "value/text.hpp"

namespace ebb::ledger {
namespace {

Millis duration_setting(std::string_view name, const std::string& text) {
  try {
    return parse_duration(text);
  } catch (const Error& error) {
    throw Error{"EFFECT_INVALID", fmt::format("{}: {}", name, error.message())};
  }
}

}  // namespace

Options read_options(const Settings& settings) {
  Options options{.history = read_history(settings)};
  if (const std::string lease = settings("EBB_LEASE"); !lease.empty())
    options.lease = duration_setting("EBB_LEASE", lease);
  if (const std::string retention = settings("EBB_RETENTION"); retention == "false") {
    options.retention.reset();
  } else if (!retention.empty()) {
    options.retention = duration_setting("EBB_RETENTION (a length of time, or false)", retention);
  }
  if (const std::string capacity = settings("EBB_CAPACITY"); !capacity.empty()) {
    options.capacity = parse_number<std::size_t>(capacity).value_or(0);
    if (options.capacity == 0) {
      throw Error{"EFFECT_INVALID",
                  fmt::format("EBB_CAPACITY must be a whole number above zero, not '{}'", capacity)};
    }
  }
  return options;
}

std::optional<Millis> read_history(const Settings& settings) {
  const std::string text = settings("EBB_HISTORY");
  if (text.empty() || text == "false") return std::nullopt;
  const Millis history = duration_setting("EBB_HISTORY (a length of time, or false)", text);
  if (history > Millis::zero()) return history;
  throw Error{"EFFECT_INVALID",
              fmt::format("EBB_HISTORY must be longer than zero, or false, not '{}'", text)};
}

std::string default_location(const std::filesystem::path& folder) {
  const std::filesystem::path own = folder / ".ebb";
  std::error_code failure;
  std::filesystem::create_directory(own, failure);
  if (failure) {
    throw Error{
        kStoreUnavailable,
        fmt::format(
            "the ledger's folder {} cannot be made: {}; name another place with --ledger or EBB_LEDGER",
            own.string(), failure.message())};
  }
  return own / "ledger.db";
}

}  // namespace ebb::ledger
