// The bare ledger, from plain threads: sagas of three actions that do nothing.
// usage: ledger_bench FILE commit|rollback THREADS. Prints sagas a second, p50 and p99 in ms, and peak MiB.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <iostream>
#include <stdexcept>
#include <thread>
#include <vector>

#include <ebb/ledger.hpp>
#include <sys/resource.h>

namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr std::chrono::seconds kLength{5};
constexpr int kActions = 3;

struct Rejected : std::exception {};

class Sagas {
 public:
  Sagas(const char* file, bool roll_back) : ledger_{ebb::sqlite_store(file)}, roll_back_{roll_back} {}

  /// Returns how long each took.
  std::vector<double> run_until(Clock::time_point end) {
    std::vector<double> latencies;
    for (auto began = Clock::now(); began < end; began = Clock::now()) {
      run_one();
      latencies.push_back(Milliseconds{Clock::now() - began}.count());
    }
    return latencies;
  }

  bool made_and_undid_exactly(std::size_t sagas) const {
    return made_ == sagas * kActions && undone_ == (roll_back_ ? made_.load() : 0);
  }

 private:
  void run_one() {
    const std::string order = std::to_string(orders_++);
    try {
      ledger_.rollback_on_error([&](ebb::Boundary&) {
        for (int action = 0; action < kActions; ++action) change_(order);
        if (roll_back_) throw Rejected{};
      });
    } catch (const Rejected&) {
      // ignored: it is the point of the run
    }
  }

  ebb::Ledger ledger_;
  bool roll_back_;
  std::atomic<std::size_t> orders_ = 0;
  std::atomic<std::size_t> made_ = 0;
  std::atomic<std::size_t> undone_ = 0;
  ebb::Effect<std::string, bool> change_ = ledger_.effect<std::string, bool>(
      "change", [this](const std::string&, const ebb::Execution&) { return ++made_ > 0; },
      {.resources = [](const std::string& order) { return std::vector{ebb::EffectResource{"order", order}}; },
       .recover = [this](const auto&) { ++undone_; }});
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  Sagas sagas{argv[1], std::string_view{argv[2]} == "rollback"};
  std::vector<std::vector<double>> by_thread(std::stoul(argv[3]));
  const auto began = Clock::now();
  {
    std::vector<std::jthread> threads;
    threads.reserve(by_thread.size());
    for (auto& latencies : by_thread)
      threads.emplace_back([&] { latencies = sagas.run_until(began + kLength); });
  }
  const std::chrono::duration<double> took = Clock::now() - began;

  std::vector<double> all;
  for (const auto& latencies : by_thread) all.insert(all.end(), latencies.begin(), latencies.end());
  std::ranges::sort(all);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::cout << static_cast<double>(all.size()) / took.count() << ' ' << all[all.size() / 2] << ' '
            << all[all.size() * 99 / 100] << ' ' << static_cast<double>(usage.ru_maxrss) / 1024 << '\n';
  return sagas.made_and_undid_exactly(all.size()) ? 0 : 1;
}
