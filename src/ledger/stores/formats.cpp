#include "ledger/stores/formats.hpp"

#include <fmt/format.h>

#include "ebb/error.hpp"
#include "io/fiber.hpp"
#include "ledger/stores/open.hpp"

namespace ebb::ledger {
namespace {

constexpr Millis kPauseBetweenUpgradeTries{100};

}  // namespace

std::string steps_after(std::int64_t format, std::span<const std::string_view> steps) {
  return fmt::to_string(fmt::join(steps.subspan(static_cast<std::size_t>(format)), ""));
}

void check_format_version(std::string_view store, std::int64_t version) {
  if (version >= 1 && version <= kFormatVersion) return;
  const bool newer = version > kFormatVersion;
  throw Error{
      kStoreFormat,
      fmt::format("The ledger '{}' has format {}, and this Ebb knows format {}. It was left untouched. {}",
                  store, version, kFormatVersion,
                  newer ? "Use the newer Ebb that wrote it." : "Restore it from a backup.")};
}

void upgrade_once_alone(std::string_view store, Millis patience,
                        const std::function<std::size_t()>& try_upgrade) {
  const io::Deadline give_up_at = io::after(patience);
  while (const std::size_t live_owners = try_upgrade()) {
    if (io::Clock::now() >= give_up_at) {
      throw Error{
          kStoreFormat,
          fmt::format("The ledger '{}' must be upgraded to format {}, but {} of an older Ebb still {} "
                      "it. It was left untouched. Stop every older process, then try again. One that "
                      "was killed counts until its lease ends.",
                      store, kFormatVersion,
                      live_owners == 1 ? "a process" : fmt::format("{} processes", live_owners),
                      live_owners == 1 ? "uses" : "use")};
    }
    io::sleep_for(kPauseBetweenUpgradeTries);
  }
}

}  // namespace ebb::ledger
