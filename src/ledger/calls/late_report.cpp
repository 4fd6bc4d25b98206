#include "ledger/calls/late_report.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ledger/tree/ids.hpp"
#include "ledger/tree/storable.hpp"
#include "value/parse_number.hpp"

namespace ebb::ledger {
namespace {

struct ReportedSend {
  std::string tree;
  std::string receipt;
  std::int64_t number;
  std::int64_t rounds;
  std::int64_t earlier_sends;
};

ReportedSend parse_send_id(std::string_view id) {
  const std::size_t slash = std::min(id.find('/'), id.size());
  const ParsedId attempt = parse_id(id.substr(0, slash));
  const auto earlier_sends = parse_number<std::int64_t>(id.substr(std::min(slash + 1, id.size())));
  if (!attempt.attempt || !attempt.rounds || !earlier_sends)
    throw EffectError{"EFFECT_INVALID", fmt::format("'{}' names no send", storable_text(id, kMaxNameBytes))};
  return {attempt.tree, attempt.name, *attempt.attempt, *attempt.rounds, *earlier_sends};
}

/// A round whose owner was lost is not counted among the sends.
bool has_recorded(const Attempt& attempt, const ReportedSend& send) {
  return attempt.sends - send.earlier_sends > attempt.rounds - send.rounds;
}

/// The attempt as its owner would have left it.
Attempt as_reported(Attempt attempt, const ReportedSend& send, const LateReport& report, Time now) {
  if (attempt.rounds != send.rounds) attempt.owner = "an earlier owner";
  attempt.rounds = send.rounds;
  attempt.outcome = report.outcome;
  attempt.error = report.error ? std::optional{summarize(report.error)} : std::nullopt;
  if (report.outcome == Outcome::Unknown) attempt.doubted_at = now;
  return attempt;
}

}  // namespace

std::string send_id(const Call& call) {
  return fmt::format("{}/{}", attempt_id(call.receipt.id, call.attempt_number, call.rounds),
                     call.earlier_sends);
}

void report_late(Core& core, std::string_view id, const LateReport& report) {
  const ReportedSend send = parse_send_id(id);
  // That a repeat has failed says nothing of the send before it.
  if (report.outcome == Outcome::Failed && send.rounds > 1) return;
  const std::optional<StoredTree> stored = core.load(send.tree);
  if (!stored) return;
  Tree tree{send.tree};
  tree.read(*stored);
  const Receipt* receipt = tree.find(send.receipt).receipt;
  const Attempt* attempt = receipt ? receipt->progress().attempt(send.number) : nullptr;
  if (!attempt || has_recorded(*attempt, send)) return;

  core.lease().owner();  // for the store's time
  const auto news_id = static_cast<std::int64_t>(number_from(id));
  News news{
      encode(LateOutcome{news_id, send.receipt, as_reported(*attempt, send, report, core.latest_now())})};
  if (send.number == 0 && report.outcome == Outcome::Succeeded && is_storable(report.output))
    news.payloads = List{report.output};
  core.store().post_news(send.tree, news);
}

}  // namespace ebb::ledger
