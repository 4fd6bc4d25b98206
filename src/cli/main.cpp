#include <csignal>

#include "cli/commands.hpp"

int main(int argc, char** argv) {
  using namespace ebb::cli;
  // A reader that has gone must not end the process before it has unwound.
  std::signal(SIGPIPE, SIG_IGN);
  return parse_and_run(argc, argv, [](Command& ebb) {
    add_run(ebb);
    add_cel(ebb);
  });
}
