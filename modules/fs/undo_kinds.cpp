// The kinds that undo what another program does to a path.
#include <cerrno>
#include <ctime>
#include <mutex>

#include <fmt/format.h>
#include <re2/re2.h>

#include "modules/fs/confinement.hpp"
#include "modules/fs/controllers.hpp"
#include "modules/fs/restoration.hpp"
#include "modules/fs/sha256.hpp"

namespace ebb::modules::fs {
namespace {

/// A ledger takes a capture of 16 MiB.
constexpr std::size_t kMaxCapturedBytes = std::size_t{15} << 20;

/// In whole seconds of the coarse clock, so that no file system gives a later change an earlier time.
std::int64_t file_clock() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return now.tv_sec;
}

class Capture final : public Operation {
 public:
  using Operation::Operation;

 private:
  static constexpr std::string_view kVerb = "capture";

  Value perform(const Value& inputs) const override {
    const Confinement confinement{cwd_, inputs["within"].as_list()};
    const Place place{confinement.resolve(inputs["path"].as_string()), kVerb};
    Map captured = describe(place);
    captured.set("path", place.location().path.native());
    captured.set("missing", missing_up_to(place));
    captured.set("time", file_clock());
    if (!inputs["source"].is_null())
      captured.set("source", describe_source({confinement.resolve(inputs["source"].as_string()), kVerb}));
    return captured;
  }

  static Map describe(const Place& place) {
    const std::lock_guard turn{turn_at(place.location())};
    PathState state = require_plain(place);
    Value content;
    if (state.type == PathState::kFile) {
      content = Value::bytes(place.open_to_read().read_all(kMaxCapturedBytes));
      state.hash = Sha256{}.add(content.as_bytes()).hex();
    }
    Map fields = state.fields();
    if (!content.is_null()) fields.set("content", std::move(content));
    if (const std::optional<struct stat> status = place.status()) {
      fields.set("owner", status->st_uid);
      fields.set("group", status->st_gid);
    }
    return fields;
  }

  static Map describe_source(const Place& source) {
    if (require_plain(source).type == PathState::kAbsent) throw source.location().system_error(kVerb, ENOENT);
    return {{"path", source.location().path.native()}, {"fingerprint", source.fingerprint()}};
  }

  static PathState require_plain(const Place& place) {
    PathState state = place.state_without_hash();
    if (state.type != PathState::kOther) return state;
    if (!place.is_reachable()) throw place.location().system_error(kVerb, ENOTDIR);
    throw place.location().error("ERR_FILE_SYSTEM", kVerb,
                                 "it is a broken link, a pipe or a device, not a regular file (EINVAL)",
                                 Map{{"errno", "EINVAL"}});
  }

  static List missing_up_to(const Place& place) {
    if (place.status()) return {};
    List missing = place.is_reachable() ? List{} : missing_up_to({place.location().parent(), kVerb});
    missing.push_back(place.location().path.native());
    return missing;
  }
};

class Comparison final : public Operation {
 public:
  using Operation::Operation;

 private:
  static constexpr std::string_view kVerb = "compare";

  Value perform(const Value& inputs) const override {
    const Value& captured = inputs["captured"];
    const Place place{Location::of_absolute(captured["path"]), kVerb};
    const std::lock_guard turn{turn_at(place.location())};
    const Value& source = captured["source"]["path"];
    const bool has_left = !source.is_null() && !Place{Location::of_absolute(source), kVerb}.status();
    const PathState now = has_left ? place.state_without_hash() : place.state();

    List extras;
    if (!inputs["drafts"].is_null())
      add_drafts(place, inputs["drafts"].as_string(), captured["time"].as_int(), extras);
    add_made_directories(captured["missing"].as_list(), extras);

    Map changes = now.fields();
    changes.set("changed", has_left || now != PathState::from(captured) || !extras.empty());
    changes.set("moved", has_left && place.status().has_value());
    changes.set("extras", std::move(extras));
    return changes;
  }

  static void add_extra(const Place& place, List& extras) {
    Map extra = place.state().fields();
    extra.set("path", place.location().path.native());
    extras.push_back(std::move(extra));
  }

  static void add_drafts(const Place& place, std::string_view suffix, std::int64_t since, List& extras) {
    const RE2 pattern{std::string{suffix}, RE2::Quiet};
    if (!pattern.ok())
      throw Error{"ERR_INVALID_INPUT", fmt::format("`drafts` is no regular expression: {}", pattern.error())};
    const std::string_view stem = place.name();
    for (const std::string& name : place.names_beside()) {
      if (name == stem || !name.starts_with(stem) || !RE2::FullMatch(name.substr(stem.size()), pattern))
        continue;
      const Place draft{place.location().parent().child(name), kVerb};
      const std::optional<struct stat> status = draft.status();
      if (status && S_ISREG(status->st_mode) && status->st_mtime >= since) add_extra(draft, extras);
    }
  }

  /// The last of `missing` is the path itself.
  static void add_made_directories(const List& missing, List& extras) {
    for (std::size_t count = missing.size(); count > 1; --count) {
      const Place ancestor{Location::of_absolute(missing[count - 2]), kVerb};
      if (ancestor.state_without_hash().type == PathState::kDirectory) add_extra(ancestor, extras);
    }
  }
};

class Restore final : public Operation {
 public:
  using Operation::Operation;

 private:
  Value perform(const Value& inputs) const override {
    const Location target = Location::of_absolute(inputs["captured"]["path"]);
    const std::lock_guard turn{turn_at(target)};
    const Restoration restoration{inputs["captured"], inputs["changes"], inputs["force"] == true};
    if (inputs["dryRun"] == true) return Map{};
    Change::attempt([&](Change& change) { restoration.apply(change); });
    log_.debug("restored a path", {{"file.path", target.written}});
    return Map{};
  }
};

}  // namespace

void install_undo_kinds(Registry& registry) {
  registry.add_controller<Capture>("fs/Capture");
  registry.add_controller<Comparison>("fs/Comparison");
  registry.add_controller<Restore>("fs/Restore");
}

}  // namespace ebb::modules::fs
