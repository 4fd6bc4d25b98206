#include "cli/effects_ledger.hpp"

#include <filesystem>

#include <fmt/format.h>

#include "ebb/runtime.hpp"
#include "kernel/host.hpp"
#include "ledger/stores/open.hpp"
#include "manifest/environment.hpp"
#include "modules/effect/ledger_resource.hpp"
#include "value/text.hpp"

namespace ebb::cli {
namespace {

/// Where `ebb run` would look.
std::string ledger_location(const LedgerChoice& choice) {
  if (!choice.location.empty()) return choice.location;
  std::filesystem::path folder = choice.app;
  if (!std::filesystem::is_directory(folder)) folder = folder.parent_path();
  const manifest::Environment environment =
      manifest::with_env_files(manifest::process_environment(), std::filesystem::absolute(folder / "."));
  const auto setting = environment.find("EBB_LEDGER");
  if (setting != environment.end() && !trim(setting->second).empty())
    return std::string{trim(setting->second)};
  return folder / ".ebb" / "ledger.db";
}

}  // namespace

std::unique_ptr<ledger::Core> open_ledger(const LedgerChoice& choice) {
  std::shared_ptr<ledger::Store> store = ledger::open_store(ledger_location(choice), {.create = false});
  if (!choice.name_space.empty() && store->list({.name_space = choice.name_space, .limit = 1}).empty()) {
    fmt::print(stderr, "The ledger has no scope in the namespace {}. A namespace is an application's name.\n",
               to_json(choice.name_space));
  }
  return std::make_unique<ledger::Core>(
      std::move(store),
      ledger::Options{.name_space = choice.name_space, .all_namespaces = choice.name_space.empty()});
}

void with_application_ledger(const LedgerChoice& choice, const CancellationToken& stop,
                             const std::function<void(ledger::Core&)>& use) {
  const CancellationSource done{stop};
  const auto on_ready = [&](Application& application) {
    const Ref ledger = static_cast<kernel::Host&>(application).builtin_resource("effect", "ledger");
    if (!ledger) {
      throw Error{
          "EFFECT_RECOVERY_HANDLER_UNAVAILABLE",
          fmt::format("{} does not import ebb:effect, so it has no handlers; name the application that "
                      "made the change",
                      choice.app)};
    }
    use(ledger.as<modules::effect::LedgerResource>().core());
    done.cancel();
  };
  // Standard output is the command's answer, so what a handler prints goes beside the logs.
  const auto to_stderr = [](std::string_view text) { fmt::print(stderr, "{}", text); };
  Runtime{}.run(choice.app, {.environment = {{"EBB_LEDGER", ledger_location(choice)}},
                             .stop = done.token(),
                             .output = to_stderr,
                             .start = false,
                             .on_ready = on_ready});
}

}  // namespace ebb::cli
