#include "sdk/vigil.hpp"

#include <fstream>

#include <fmt/format.h>

#include "ebb/error.hpp"
#include "ledger/stores/store.hpp"

namespace ebb::sdk {
namespace {

// A program that is not stopped may be silent for the longer of these.
constexpr int kLeasesOfSilence = 12;
constexpr ledger::Millis kShortestFatalSilence = std::chrono::seconds{30};

/// By a signal or by a debugger. In /proc/PID/stat the state follows the name, which may hold any character.
bool is_stopped(pid_t process) {
  std::string stat;
  std::getline(std::ifstream{fmt::format("/proc/{}/stat", process)}, stat, '\0');
  const std::string_view after_name = std::string_view{stat}.substr(stat.rfind(')') + 1);
  return after_name.starts_with(" T") || after_name.starts_with(" t");
}

}  // namespace

Vigil::Vigil(rpc::Peer& peer, pid_t program, ledger::Millis lease)
    : program_{program}, lease_{lease}, pinging_{io::spawn([this, &peer] { keep_pinging(peer); })} {}

void Vigil::require_program() const {
  if (is_gone_) throw Error{ledger::kStoreUnavailable, "the program has ended"};
  const io::Deadline since = silent_since_;
  if (since == io::kNoDeadline) return;
  const auto silence = std::chrono::floor<ledger::Millis>(io::Clock::now() - since);
  const bool is_stuck = silence >= std::max(kLeasesOfSilence * lease_, kShortestFatalSilence);
  if (!is_stuck && (silence < lease_ / 8 || !is_stopped(program_))) return;
  throw Error{ledger::kStoreUnavailable,
              fmt::format("the program is {} and has been silent for {} ms, so it leaves its work to others",
                          is_stuck ? "stuck" : "stopped", silence.count())};
}

void Vigil::note_sign_of_life() {
  if (silent_since_.load() != io::kNoDeadline) silent_since_ = io::Clock::now();
}

void Vigil::keep_pinging(rpc::Peer& peer) {
  for (;;) {
    io::sleep_for(lease_ / 4, ending_.token());
    silent_since_ = io::Clock::now();
    rpc::Peer::Call{peer, "ping", Map{}}.wait(ending_.token());
    silent_since_ = io::kNoDeadline;
  }
}

}  // namespace ebb::sdk
