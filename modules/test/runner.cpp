#include "modules/test/runner.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>

#include <fmt/format.h>

#include "context/error_text.hpp"
#include "io/fiber.hpp"
#include "kernel/host.hpp"

namespace ebb::modules::test {
namespace {

struct Test {
  std::filesystem::path manifest;
  std::string name;
};

std::string name_of(const std::filesystem::path& manifest, const std::filesystem::path& base) {
  const std::filesystem::path relative =
      std::filesystem::absolute(manifest).lexically_normal().lexically_proximate(base);
  return relative.native().starts_with("../") ? manifest : relative;
}

std::vector<Test> choose_tests(const Plan& plan) {
  std::vector<Test> tests;
  std::set<std::filesystem::path> seen;
  for (const std::filesystem::path& manifest : plan.manifests) {
    std::string name = name_of(manifest, plan.base);
    if (name.find(plan.filter) == std::string::npos) continue;
    if (seen.insert(std::filesystem::weakly_canonical(manifest)).second)
      tests.push_back({manifest, std::move(name)});
  }
  return tests;
}

/// The end of what a test printed.
class Transcript {
 public:
  void append(std::string_view text) {
    text_ += text;
    if (text_.size() > 2 * kKeptBytes) text_.replace(0, text_.size() - kKeptBytes, "[...]");
  }

  std::string indented() const {
    std::string lines;
    for (const char character : text_) {
      if (lines.empty() || lines.back() == '\n') lines += "    ";
      lines += character;
    }
    if (!lines.empty() && lines.back() != '\n') lines += '\n';
    return lines;
  }

 private:
  static constexpr std::size_t kKeptBytes = std::size_t{512} << 10;
  std::string text_;
};

class TestRun {
 public:
  TestRun(const kernel::Modules& modules, const Plan& plan, const RunOptions& options,
          std::vector<Test> tests)
      : modules_{modules}, plan_{plan}, options_{options}, tests_{std::move(tests)} {}

  void run() {
    std::vector<io::Task> workers;
    for (std::size_t index = 0; index < std::min(plan_.concurrency, tests_.size()); ++index) {
      workers.push_back(io::spawn_on(index, [this] { work(); }));
    }
    for (io::Task& worker : workers) worker.join();

    const std::size_t not_run = tests_.size() - passed_ - failed_.size();
    options_.output(fmt::format("\n{} passed, {} failed{}\n", passed_, failed_.size(),
                                not_run > 0 ? fmt::format(", {} not run", not_run) : ""));
    if (passed_ == tests_.size()) return;
    std::string message = fmt::format("{} of {} tests did not pass", tests_.size() - passed_, tests_.size());
    for (const std::string& name : failed_) message += "\n  " + name;
    throw Error{"ERR_TESTS_FAILED", message};
  }

 private:
  void work() {
    for (std::size_t index = next_++; index < tests_.size() && !options_.stop.is_cancelled();
         index = next_++) {
      const Test& test = tests_[index];
      const io::Deadline started = io::Clock::now();
      Transcript transcript;
      const bool passed = passes(test, transcript);
      const auto took = std::chrono::round<std::chrono::milliseconds>(io::Clock::now() - started);

      const std::lock_guard lock{report_mutex_};
      if (passed) {
        ++passed_;
        options_.output(fmt::format("PASS {} ({} ms)\n", test.name, took.count()));
      } else {
        failed_.insert(test.name);
        options_.output(fmt::format("FAIL {} ({} ms)\n{}", test.name, took.count(), transcript.indented()));
      }
    }
  }

  bool passes(const Test& test, Transcript& transcript) const {
    const CancellationSource stop{options_.stop};
    if (plan_.timeout.count() > 0) {
      stop.cancel_after(plan_.timeout,
                        fmt::format("The test did not end within {} ms", plan_.timeout.count()));
    }
    RunOptions options = options_;
    options.stop = stop.token();
    if (tests_.size() > 1) {
      options.output = options.errors = [&transcript](std::string_view text) { transcript.append(text); };
    }
    try {
      kernel::run_application(modules_, test.manifest, options);
      // An application that is stopped ends cleanly, but a test has not passed then.
      stop.token().throw_if_cancelled();
      return true;
    } catch (...) {
      transcript.append(error_text(Error::from(std::current_exception())));
      return false;
    }
  }

  const kernel::Modules& modules_;
  const Plan& plan_;
  const RunOptions& options_;
  const std::vector<Test> tests_;
  std::atomic<std::size_t> next_ = 0;
  std::mutex report_mutex_;
  std::size_t passed_ = 0;
  std::set<std::string> failed_;
};

}  // namespace

void run_tests(const kernel::Modules& modules, const Plan& plan, const RunOptions& options) {
  std::vector<Test> tests = choose_tests(plan);
  if (tests.empty()) {
    throw Error{"ERR_NO_TESTS", plan.manifests.empty()
                                    ? "no tests found"
                                    : fmt::format("no tests found whose path holds '{}'", plan.filter)};
  }
  TestRun{modules, plan, options, std::move(tests)}.run();
}

}  // namespace ebb::modules::test
