// `ebb run` with the C++ controllers registered. usage: cpp_actor run PATH [--trace] [--grace LENGTH]
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <thread>
#include <vector>

#include "actor.hpp"
#include "ebb/runtime.hpp"
#include "ebb/text.hpp"

namespace {

/// Call it before any thread starts, so that all of them leave the signal to this one.
ebb::CancellationToken cancelled_by_sigterm() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const ebb::CancellationSource source;
  std::thread{[signals, source] {
    int received = 0;
    sigwait(&signals, &received);
    source.cancel("SIGTERM");
  }}.detach();
  return source.token();
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments{argv, argv + argc};
  ebb::RunOptions options{.stop = cancelled_by_sigterm()};
  options.on_abandoned = [](const std::exception_ptr& failure) { std::_Exit(failure ? 1 : 0); };
  for (std::size_t index = 3; index < arguments.size(); ++index) {
    if (arguments[index] == "--trace") options.trace = true;
    if (arguments[index] == "--grace") options.grace = ebb::parse_duration(arguments.at(++index));
  }
  try {
    ebb::Runtime runtime;
    actor::add_controllers(runtime.registry());
    runtime.run(arguments.at(2), options);
  } catch (const ebb::Error& error) {
    std::cerr << "error[" + error.code() + "]: " + error.message() + "\n";
    return 1;
  }
  return 0;
}
