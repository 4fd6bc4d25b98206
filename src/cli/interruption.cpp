#include "cli/interruption.hpp"

#include <cstdlib>

namespace ebb::cli {

Interruption::Interruption() : watcher_{io::spawn([this] { watch(); })} {}

Interruption::~Interruption() { ended_.cancel(); }

void Interruption::watch() {
  if (signals_.wait(ended_.token()) == 0) return;
  stop_.cancel("The application is shutting down");
  if (const int second = signals_.wait(ended_.token())) std::_Exit(128 + second);
}

}  // namespace ebb::cli
