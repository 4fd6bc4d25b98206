#include "ledger/meters.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <unordered_map>

#include "context/metrics.hpp"
#include "io/fiber.hpp"
#include "ledger/owner/core.hpp"

namespace ebb::ledger {
namespace {

constexpr std::array kEndedOutcomes{Outcome::Succeeded, Outcome::Failed, Outcome::Unknown};
constexpr std::array kBatchBounds{1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0, 512.0, 1024.0};
constexpr std::size_t kMostScopesCounted = 10'000;
constexpr Millis kBetweenCounts{1000};

std::atomic<bool> store_answers{true};

class ActionCounters {
 public:
  explicit ActionCounters(const std::string& effect_id) {
    for (const Phase phase : {Phase::Execution, Phase::Recovery}) {
      for (const Outcome outcome : kEndedOutcomes) {
        at(phase, outcome) = &metrics::Registry::global().counter(
            "ebb_actions_total", "Attempts at an action or its undo, by how each ended.",
            {{"effect", effect_id},
             {"phase", phase == Phase::Execution ? "execute" : "recover"},
             {"outcome", std::string{to_string(outcome)}}});
      }
    }
  }

  metrics::Counter*& at(Phase phase, Outcome outcome) {
    return counters_.at(static_cast<std::size_t>(phase))
        .at(std::ranges::find(kEndedOutcomes, outcome) - kEndedOutcomes.begin());
  }

 private:
  std::array<std::array<metrics::Counter*, kEndedOutcomes.size()>, 2> counters_{};
};

/// Each thread keeps its own index of the shared counters, so that counting takes no lock.
ActionCounters& counters_of(const std::string& effect_id) {
  thread_local std::unordered_map<std::string, ActionCounters> by_effect;
  return by_effect.try_emplace(effect_id, effect_id).first->second;
}

void count_attention(Core& core) {
  core.lease().owner();  // for the store's time
  const std::vector<Head> heads = core.store().list({.name_space = core.options().name_space,
                                                     .attention = true,
                                                     .oldest_first = true,
                                                     .limit = kMostScopesCounted});
  const Millis age = heads.empty() ? Millis{} : core.now() - heads.front().origin.created_at;
  metrics::Registry& registry = metrics::Registry::global();
  registry.gauge("ebb_attention_scopes", "Scopes on the attention list.")
      .set(static_cast<double>(heads.size()));
  registry.gauge("ebb_attention_oldest_age_seconds", "Since the oldest scope on the attention list began.")
      .set(std::chrono::duration<double>{std::max(age, Millis{})}.count());
  for (Attention cause = kUnknownOutcome; cause <= kUnsentAction; cause <<= 1) {
    const auto has_cause = [cause](const Head& head) { return (head.summary.attention & cause) != 0; };
    registry
        .gauge("ebb_attention_causes", "Scopes on the attention list by cause. One may have several.",
               {{"cause", std::string{attention_names(cause).front()}}})
        .set(static_cast<double>(std::ranges::count_if(heads, has_cause)));
  }
}

}  // namespace

void declare_action_meters(const std::string& effect_id) {
  if (metrics::is_enabled()) counters_of(effect_id);
}

void count_action(const std::string& effect_id, Phase phase, Outcome outcome) {
  if (metrics::is_enabled()) counters_of(effect_id).at(phase, outcome)->add();
}

void count_commit(io::Deadline started, std::size_t callers) {
  if (!metrics::is_enabled()) return;
  static metrics::Histogram& latency = metrics::Registry::global().histogram(
      "ebb_ledger_commit_duration_seconds", "How long the ledger's store took to make a commit durable.");
  static metrics::Histogram& batch = metrics::Registry::global().histogram(
      "ebb_ledger_commit_batch_size", "How many callers shared a commit.", {}, kBatchBounds);
  latency.observe(std::chrono::duration<double>{io::Clock::now() - started}.count());
  batch.observe(static_cast<double>(callers));
}

void watch_attention(Core& core, const CancellationToken& stop) {
  if (!metrics::is_enabled()) return;
  metrics::Gauge& up =
      metrics::Registry::global().gauge("ebb_ledger_up", "1 if the ledger's store answered last, else 0.");
  const auto report = [&up](bool answers) {
    store_answers = answers;
    up.set(answers ? 1 : 0);
  };
  report(true);
  do {
    if (!core.takes_writes()) report(false);  // first, as the count may have to wait for the store
    try {
      count_attention(core);
      report(core.takes_writes());
    } catch (const Error&) {
      report(false);  // the worker logs why
    }
  } while (!io::wait_for_cancellation(stop, io::after(kBetweenCounts)));
}

bool is_store_answering() { return store_answers; }

}  // namespace ebb::ledger
