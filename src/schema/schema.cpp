#include "schema/schema.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "schema/validator.hpp"

namespace ebb::schema {
namespace {

/// A map in which there is nothing to descend into, and no number to make an int of.
bool is_flat_and_whole(const Value& value) {
  return value.is_map() && std::ranges::all_of(value.as_map(), [](const Map::Entry& member) {
           return member.value.is_int() || member.value.is_string() || member.value.is_bool();
         });
}

}  // namespace

struct Schema::Compiled {
  Value document;
  std::deque<Node> nodes;
  /// No node has a default, or would make a double of an int.
  bool is_passive = std::ranges::none_of(nodes, [](const Node& node) {
    return node.default_value || (node.types & (kNumber | kInteger)) == kNumber;
  });
};

Schema Schema::compile(const Value& document, const CompileOptions& options) {
  Schema schema;
  schema.compiled_ = std::make_shared<const Compiled>(Compiled{document, compile_nodes(document, options)});
  return schema;
}

const Value& Schema::document() const {
  static const Value anything{true};
  return compiled_ ? compiled_->document : anything;
}

bool Schema::accepts(const Value& value) const {
  if (!compiled_) return true;
  Budget budget;
  return Validator{budget}.check(compiled_->nodes.front(), value) != Verdict::No && !budget.spent();
}

std::vector<Issue> Schema::validate(const Value& value, IsPlaceholder is_placeholder) const {
  std::vector<Issue> issues;
  if (!compiled_) return issues;
  Budget budget;
  Validator{budget, is_placeholder, &issues}.check(compiled_->nodes.front(), value);
  if (!budget.spent()) return issues;
  return {{"", "limit",
           fmt::format("is too deeply nested or too large to validate (at most {} levels and {} steps of the "
                       "schema)",
                       kMaxDepth, kMaxSteps)}};
}

Value Schema::prepare(Value value, const Preparation& preparation) const {
  if (!compiled_) return value;
  const bool only_fills = !preparation.coerce_types && !preparation.drop_forbidden;
  if (only_fills && compiled_->is_passive && is_flat_and_whole(value)) return value;
  return prepare_value(compiled_->nodes.front(), std::move(value), preparation);
}

std::string describe(const std::vector<Issue>& issues) {
  std::string text;
  for (const auto& issue : issues) {
    text += fmt::format("{}{} {}", text.empty() ? "" : "; ", issue.path.empty() ? "/" : issue.path,
                        issue.message);
  }
  return text;
}

std::string pointer_step(std::string_view key) {
  std::string step = "/";
  for (const char c : key) {
    if (c == '~' || c == '/') {
      step += c == '~' ? "~0" : "~1";
    } else {
      step += c;
    }
  }
  return step;
}

std::vector<std::string> split_pointer(std::string_view pointer) {
  std::vector<std::string> steps;
  for (std::size_t i = 0; i < pointer.size(); ++i) {
    if (pointer[i] == '/' || steps.empty()) steps.emplace_back();
    const auto pair = pointer.substr(i, 2);
    if (pair == "~0" || pair == "~1") {
      steps.back() += pair == "~0" ? '~' : '/';
      ++i;
    } else if (pointer[i] != '/') {
      steps.back() += pointer[i];
    }
  }
  return steps;
}

}  // namespace ebb::schema
