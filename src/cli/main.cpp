#include <csignal>

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/commands.hpp"

namespace {

// The usual soft limit of 1,024 is for programs that use select(), and would cap a server's connections.
void raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// Otherwise the next descriptor that is opened would take the number of a closed stream, and get its text.
// open() gives the lowest number that is free.
void fill_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

}  // namespace

int main(int argc, char** argv) {
  using namespace ebb::cli;
  fill_closed_streams();
  // A reader that has gone must not end the process before it has unwound.
  std::signal(SIGPIPE, SIG_IGN);
  // Past a limit on file size, a write fails with an error that names the file.
  std::signal(SIGXFSZ, SIG_IGN);
  raise_descriptor_limit();
  // SQLite's statistics take a process-wide lock for each allocation. Only a program may turn them off.
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  return parse_and_run(argc, argv, [](Command& ebb) {
    add_run(ebb);
    add_check(ebb);
    add_test(ebb);
    add_cel(ebb);
    add_effects(ebb);
    add_runs(ebb);
    add_console(ebb);
    add_mcp(ebb);
    add_init(ebb);
    add_schema(ebb);
    add_sdk(ebb);
  });
}
