#include "kernel/checkpoints.hpp"

#include <utility>

#include <fmt/core.h>

namespace ebb::kernel {
namespace {

JournalPlace* place_with_entries() {
  JournalPlace* place = JournalPlace::current();
  return place && !place->collapsed ? place : nullptr;
}

}  // namespace

LoopCheckpoints::LoopCheckpoints() : place_{place_with_entries()} {
  if (!place_) return;
  path_ = place_->next("~turn");
  const std::optional<Value> checkpoint = place_->journal.recorded(path_);
  visits_before_ = place_->journal.visits();
  if (!checkpoint) return;
  latest_turn_ = first_turn_ = (*checkpoint)["turn"].as_int();
  state_ = (*checkpoint)["state"];
  for (const auto& [label, count] : (*checkpoint)["occurrences"].as_map())
    place_->occurrences[std::string{label.as_string()}] = static_cast<int>(count.as_int());
}

void LoopCheckpoints::propose(std::int64_t turn, Value state) {
  Map occurrences;
  for (const auto& [label, count] : place_->occurrences) occurrences.set(label, count);
  candidate_ = {Map{{"turn", turn}, {"state", std::move(state)}, {"occurrences", std::move(occurrences)}},
                place_->journal.visits()};
  latest_turn_ = turn;
}

void LoopCheckpoints::store_candidate() {
  if (!candidate_ || place_->journal.has_unreached_inside(place_->path)) return;
  const Passed turns{place_->path, visits_before_, candidate_->visits};
  place_->journal.note(path_, candidate_->checkpoint, {&turns, 1});
  candidate_.reset();
}

FinishedItems::FinishedItems() : place_{place_with_entries()} {
  if (!place_) return;
  path_ = place_->next("~done");
  const Value stored = place_->journal.recorded(path_).value_or(List{});
  for (const Value& range : stored.as_list())
    ranges_.emplace(range.as_list()[0].as_int(), range.as_list()[1].as_int());
}

bool FinishedItems::contains(std::int64_t item) const {
  const auto later = ranges_.upper_bound(item);
  return later != ranges_.begin() && item < std::prev(later)->second;
}

void FinishedItems::add(std::int64_t item) {
  constexpr std::size_t kItemsApart = 16;
  if (!place_) return;
  const auto following = ranges_.extract(item + 1);
  const std::int64_t first = contains(item - 1) ? std::prev(ranges_.upper_bound(item))->first : item;
  ranges_[first] = following ? following.mapped() : item + 1;

  unstored_.push_back({fmt::format("{}/{}", place_->path, item)});
  if (unstored_.size() % kItemsApart == 0) store();
}

void FinishedItems::store() {
  if (unstored_.empty()) return;
  List ranges;
  for (const auto& [from, to] : ranges_) ranges.push_back(List{from, to});
  if (place_->journal.note(path_, std::move(ranges), unstored_)) unstored_.clear();
}

}  // namespace ebb::kernel
