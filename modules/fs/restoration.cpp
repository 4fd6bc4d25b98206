#include "modules/fs/restoration.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ebb/text.hpp"

namespace ebb::modules::fs {
namespace {

constexpr std::string_view kRestore = "restore";

Error changed_since(const Place& place, std::string_view how) {
  return place.location().error("ERR_CHANGED_SINCE", kRestore, how);
}

std::string_view describe_difference(const PathState& now, const PathState& expected) {
  if (now.type == PathState::kAbsent) return "it has been removed or moved since";
  if (now.type != expected.type) return "it has been replaced since";
  return now.hash == expected.hash ? "its mode has changed since" : "its content has changed since";
}

void require_reachable(const Place& place) {
  if (!place.is_reachable())
    throw changed_since(place, "a directory on the way to it has been removed, moved or replaced since");
}

}  // namespace

Restoration::Restoration(const Value& captured, const Value& changes, bool force)
    : captured_{captured},
      force_{force},
      before_{PathState::from(captured)},
      place_{Location::of_absolute(captured["path"]), kRestore} {
  // Otherwise a file that has left with its directory would pass for one that is removed.
  const List& missing = captured["missing"].as_list();
  require_reachable({Location::of_absolute(missing.empty() ? captured["path"] : missing[0]), kRestore});

  if (captured["source"].is_null()) {
    puts_back_ = admit(place_, before_, PathState::from(changes));
  } else {
    if (changes["moved"] != true)
      throw changed_since(place_, "what was to be moved there was not found there");
    moves_back_ = plan_move_back();
    puts_back_ = moves_back_ ? before_.type != PathState::kAbsent : admit(place_, before_, {});
  }
  for (const Value& extra : changes["extras"].as_list()) {
    const Place& place = extras_.emplace_back(Location::of_absolute(extra["path"]), kRestore);
    if (!admit(place, {}, PathState::from(extra))) extras_.pop_back();
  }
}

bool Restoration::plan_move_back() {
  const Value& source = captured_["source"];
  const auto holds_what_was_moved = [&](const Place& place) {
    return source["fingerprint"] == place.fingerprint();
  };
  require_reachable(source_.emplace(Location::of_absolute(source["path"]), kRestore));
  if (source_->status()) {
    const bool is_vacated = !place_.status() || place_.state() == before_;
    if (is_vacated && holds_what_was_moved(*source_)) return false;
    throw changed_since(*source_, "something else has been put there since");
  }
  if (!place_.status()) throw changed_since(place_, "it has been removed or moved since");
  if (!force_ && !holds_what_was_moved(place_))
    throw changed_since(place_, "it has changed since it was moved");
  return true;
}

bool Restoration::admit(const Place& place, const PathState& before, const PathState& after) const {
  const PathState now = place.state();
  if (now == before) return false;
  require_reachable(place);
  if (now != after && !force_) throw changed_since(place, describe_difference(now, after));
  if (now.type == PathState::kDirectory) require_only_extras_in(place);
  return true;
}

void Restoration::require_only_extras_in(const Place& directory) const {
  for (const std::string& name : directory.names_inside()) {
    const auto is_it = [&](const Place& place) {
      return place.location().path == directory.location().path / name;
    };
    if (is_it(place_) || std::ranges::any_of(extras_, is_it)) continue;
    throw changed_since(directory, fmt::format("'{}' has been put in it since", repair_utf8(name)));
  }
}

void Restoration::apply(Change& change) const {
  if (moves_back_) change.move(place_, *source_);
  if (puts_back_) put_back(change);
  for (const Place& extra : extras_) change.remove(extra);
}

void Restoration::put_back(Change& change) const {
  if (before_.type == PathState::kAbsent) return change.remove(place_);
  const Permissions permissions{before_.mode, static_cast<uid_t>(captured_["owner"].as_int()),
                                static_cast<gid_t>(captured_["group"].as_int())};
  if (before_.type == PathState::kDirectory) {
    change.remove(place_);
    return change.make_directory(place_, permissions);
  }
  if (place_.state_without_hash().type == PathState::kDirectory) change.remove(place_);
  change.replace_file(place_, captured_["content"].as_bytes(), permissions);
}

}  // namespace ebb::modules::fs
