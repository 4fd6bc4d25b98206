// Bundles of entries, and all the entries of one kind that a server offers.
// `Kind` is a class derived from Entry.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "modules/mcp-server/entry.hpp"

namespace ebb::modules::mcp_server {

/// The controller of Tools, Resources and Prompts.
template <class Kind>
class Bundle final : public Controller {
 public:
  explicit Bundle(ResourceContext& ctx) {
    for (const Config& entry : ctx.config()["entries"].items()) entries_.emplace_back(entry, ctx.log());
  }

  const std::vector<Kind>& entries() const { return entries_; }

 private:
  std::vector<Kind> entries_;
};

template <class Kind>
class Catalogue {
 public:
  /// From a server's list of bundles. Throws ERR_INVALID_VALUE if two entries have one key.
  explicit Catalogue(const Config& bundles) {
    for (const Config& item : bundles.items()) {
      const Ref bundle = item.ref();
      for (const Kind& entry : bundle.as<Bundle<Kind>>().entries()) {
        const auto [earlier, added] = by_key_.try_emplace(entry.key(), Offered{&entry, bundle.name()});
        if (!added) {
          throw item.invalid(fmt::format("'{}' is offered twice: by '{}' and by '{}'", entry.key(),
                                         earlier->second.bundle, bundle.name()));
        }
        entries_.push_back(&entry);
      }
    }
  }

  const std::vector<const Kind*>& entries() const { return entries_; }
  bool reads_session() const { return std::ranges::any_of(entries_, &Entry::reads_session); }

  /// Null if there is none, or if `key` is not text.
  const Kind* find(const Value& key) const {
    const auto found = key.is_string() ? by_key_.find(key.as_string()) : by_key_.end();
    return found == by_key_.end() ? nullptr : found->second.entry;
  }

  template <class Filter = bool (*)(const Kind&)>
  List listings(Filter is_wanted = [](const Kind&) { return true; }) const {
    List listed;
    for (const Kind* entry : entries_) {
      if (is_wanted(*entry)) listed.push_back(entry->listing());
    }
    return listed;
  }

 private:
  struct Offered {
    const Kind* entry;
    std::string bundle;
  };

  std::vector<const Kind*> entries_;
  std::map<std::string, Offered, std::less<>> by_key_;
};

}  // namespace ebb::modules::mcp_server
