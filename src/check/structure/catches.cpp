#include <algorithm>

#include <fmt/format.h>

#include "check/passes.hpp"
#include "check/separate_run.hpp"
#include "check/structure/bodies.hpp"
#include "check/structure/throws.hpp"

namespace ebb::check {
namespace {

/// Any call can end with these, so no kind need declare them.
bool is_ambient_code(std::string_view code) {
  return code == "ERR_INPUT_INVALID" || code == "ERR_OUTPUT_INVALID" || code == "ERR_CONTRACT_UNRESOLVABLE" ||
         code == "ERR_SCHEMA_PROJECTION_UNRESOLVED" || code == "ERR_ZONE_REQUIRED";
}

/// Beside `when`, an entry of some kinds may name the one code that it takes.
bool names_a_code(const manifest::Node* entry) { return entry->find("code") != nullptr; }

bool is_catch_all(const manifest::Node* entry) {
  return entry->is_map() && !entry->find("when") && !names_a_code(entry);
}

class CatchesChecker {
 public:
  explicit CatchesChecker(manifest::Diagnostics& diagnostics) : diagnostics_{diagnostics} {}

  void check(const Body& body) {
    body_ = &body;
    body.root->for_each([&](const manifest::Node& node) {
      if (node.is_list() && node.field->keyword("x-telo-outcome-list")) check_order(node);
      if (node.is_map() && !node.is_constant) check_handlers(node);
    });
  }

 private:
  manifest::Diagnostic& report(std::string code, manifest::Position position, std::string_view fault) {
    return report(is_nested(body_->resource), std::move(code), position, fault);
  }

  manifest::Diagnostic& report(bool only_warns, std::string code, manifest::Position position,
                               std::string_view fault) {
    return report_call_fault(diagnostics_, only_warns, std::move(code), position,
                             fmt::format("{}: {}", body_->subject, fault));
  }

  void check_order(const manifest::Node& list) {
    for (const auto* entry : list.children) {
      if (!is_catch_all(entry) || entry == list.children.back()) continue;
      report("CATCHALL_NOT_LAST", entry->position,
             fmt::format("the catch-all entry '{}' must be last: entries after it are unreachable",
                         entry->path()))
          .with_help("give it a `when`, or move it to the end");
    }
  }

  /// The list may be absent, so it is found through the schema of the map that would hold it.
  void check_handlers(const manifest::Node& map) {
    const auto* properties = map.field->keyword("properties");
    if (!properties) return;
    for (const auto* property : properties->children) {
      const auto slot = property->text_of("x-telo-catches-for");
      const auto* handler = slot.empty() ? nullptr : map.find(slot);
      const auto* list = map.find(property->key);
      if (handler && handler->reference.target && (!list || list->is_list())) check_coverage(*handler, list);
    }
  }

  void check_coverage(const manifest::Node& handler, const manifest::Node* list) {
    const auto& throws = index_.of(*handler.reference.target);
    const auto entries = list ? list->children : std::vector<const manifest::Node*>{};
    auto uncovered = throws.codes;
    for (const auto* entry : entries) {
      if (!entry->find("when")) uncovered.erase(std::string{entry->text_of("code")});
      for (const auto& code : codes_matched_by(*entry)) {
        uncovered.erase(code);
        if (is_ambient_code(code)) continue;
        const auto thrown = throws.codes.find(code);
        if (thrown == throws.codes.end()) {
          report_undeclared(*entry, code, throws);
        } else if (thrown->second.separate_run && !throws.is_unbounded) {
          warn_of_separate_run(*entry, code, thrown->second);
        }
      }
    }
    if (std::ranges::any_of(entries, is_catch_all)) return;

    const auto position = list ? heading_of(*list) : handler.position;
    // Telo takes an entry with a `code` for a catch-all, and what it accepts must run here.
    const bool only_warns = is_nested(body_->resource) || std::ranges::any_of(entries, names_a_code);
    if (throws.is_unbounded) {
      report(only_warns, "UNBOUNDED_UNION_NEEDS_CATCHALL", position,
             fmt::format("the throw union of the handler '{}' is unbounded, since it computes a code",
                         handler.text()))
          .with_help("end `catches` with a catch-all entry: one with no `when`");
    }
    std::erase_if(uncovered, [](const auto& entry) { return !entry.second.must_be_caught; });
    if (uncovered.empty()) return;
    auto& diagnostic = report(only_warns, "UNCOVERED_THROW_CODE", position,
                              fmt::format("the handler '{}' can throw what no catches: entry handles: '{}'",
                                          handler.text(), fmt::join(names_of(uncovered), "', '")));
    const auto& [first_code, first] = *uncovered.begin();
    diagnostic.with_note(first.origin, fmt::format("'{}' comes from here", first_code))
        .with_help(
            fmt::format("add an entry with `when: !cel \"error.code == '{}'\"`, or a last one with no `when`",
                        first_code));
  }

  static CodeList names_of(const std::map<std::string, ThrownCode, std::less<>>& codes) {
    CodeList names;
    for (const auto& [code, thrown] : codes) names.push_back(code);
    return names;
  }

  void report_undeclared(const manifest::Node& entry, const std::string& code, const Throws& throws) {
    if (throws.is_unbounded) return;
    const auto names = names_of(throws.codes);
    report("UNDECLARED_THROW_CODE", entry.find("when")->position,
           fmt::format("'{}' names the code '{}', which is not in the handler's declared throw union {{{}}}",
                       entry.path(), code, fmt::join(names, ", ")))
        .with_help("remove the entry, or declare the code in the kind's `throws`")
        .with_suggestion(code, names)
        .fix.clear();
  }

  void warn_of_separate_run(const manifest::Node& entry, const std::string& code, const ThrownCode& thrown) {
    diagnostics_
        .warning(
            "UNDECLARED_THROW_CODE", entry.find("when")->position,
            fmt::format("{}: '{}' names the code '{}', which only ends a run that the handler starts: {}",
                        body_->subject, entry.path(), code, reason_for_separate_run(*thrown.separate_run)))
        .with_note(thrown.origin, fmt::format("'{}' comes from here", code))
        .with_help(
            "remove the entry, and handle the code in the run's steps or read it from the run's result");
  }

  manifest::Diagnostics& diagnostics_;
  ThrowsIndex index_;
  const Body* body_ = nullptr;
};

}  // namespace

void check_catches(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  CatchesChecker checker{diagnostics};
  for (const auto& body : checked_bodies(graph)) checker.check(body);
}

}  // namespace ebb::check
