#include <csignal>
#include <cstdlib>
#include <memory>
#include <optional>

#include <sys/stat.h>

#include "cli/commands.hpp"
#include "console/monitor.hpp"
#include "context/outlets.hpp"
#include "io/loop_group.hpp"
#include "sdk/session.hpp"

namespace ebb::cli {
namespace {

constexpr std::size_t kUsualDescriptor = 3;
constexpr std::chrono::seconds kTimeForLastLogLines{1};

int serve_program(int socket) {
  struct stat status{};
  if (fstat(socket, &status) != 0 || !S_ISSOCK(status.st_mode))
    refuse_usage("an SDK starts this command, and gives it a socket; see protocol.md in the manual");
  // These reach a whole group of processes, and the program may need its ledger to finish its work.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) std::signal(signal, SIG_IGN);

  std::optional<console::Monitor> monitor;
  const auto serve_metrics = [&](const std::string& address) {
    monitor.emplace(address, CancellationToken{}).mark_started();
  };
  const auto serve = [&] {
    sdk::Session session{io::Descriptor{socket}, serve_metrics};
    session.serve();
    if (session.is_idle()) return;
    logging::flush_outlets(io::after(kTimeForLastLogLines));
    std::_Exit(kDone);
  };
  io::run(serve, 1);
  return kDone;
}

}  // namespace

void add_sdk(Command& ebb) {
  auto descriptor = std::make_shared<std::size_t>(kUsualDescriptor);
  ebb.subcommand("sdk", "Keep the ledger of the program that started it. The SDKs run this")
      .count("--descriptor", *descriptor, "The socket to that program (default: 3)")
      .action([descriptor] { return serve_program(static_cast<int>(*descriptor)); });
}

}  // namespace ebb::cli
