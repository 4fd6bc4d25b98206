#include <functional>
#include <map>
#include <memory>

#include <fmt/format.h>

#include "ebb/text.hpp"
#include "modules/record-stream/controllers.hpp"
#include "modules/stream/input.hpp"

namespace ebb::modules::record_stream {
namespace {

class TextRules {
 public:
  explicit TextRules(const Config& config) : discriminator_{config["discriminator"].text()} {
    for (const Config& rule : config["records"].items()) {
      const std::string verb = rule["do"].text();
      if (verb != "drop" && !rule["field"]) throw rule.invalid(fmt::format("'{}' needs a 'field'", verb));
      const Action action = verb == "emit" ? Action::Emit : verb == "throw" ? Action::Throw : Action::Drop;
      by_type_.emplace(rule.key(), Rule{action, rule["field"].text()});
    }
  }

  std::optional<Value> next_text(const stream::Input& input) const {
    while (const std::optional<Value> record = input.next()) {
      const Rule& rule = rule_for(input, *record);
      if (rule.action == Action::Drop) continue;
      const Value& content = (*record)[rule.field];
      if (rule.action == Action::Throw) {
        throw Error{"INTERNAL_ERROR", to_text(content["message"].is_null() ? content : content["message"])};
      }
      if (content.is_string()) return content;
      throw input.invalid(fmt::format("'{}' must be a string, got {}", rule.field, content.type_name()));
    }
    return std::nullopt;
  }

 private:
  enum class Action : std::uint8_t { Emit, Drop, Throw };
  struct Rule {
    Action action;
    std::string field;
  };

  const Rule& rule_for(const stream::Input& input, const Value& record) const {
    if (!record.is_map()) throw input.invalid(fmt::format("items must be maps, got {}", record.type_name()));
    if (!record[discriminator_].is_string()) {
      throw input.invalid(fmt::format("an item has no string in its discriminator '{}'", discriminator_));
    }
    const std::string type{record[discriminator_].as_string()};
    if (const auto found = by_type_.find(type); found != by_type_.end()) return found->second;
    throw input.failure("ERR_UNKNOWN_RECORD",
                        fmt::format("'records' has no entry for the {} '{}'", discriminator_, type));
  }

  std::string discriminator_;
  std::map<std::string, Rule> by_type_;
};

class ExtractText final : public Controller {
 public:
  explicit ExtractText(ResourceContext& ctx) : rules_{std::make_shared<TextRules>(ctx.config())} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const stream::Input input{"RecordStream.ExtractText", ctx, inputs};
    return Map{{"output", input.through(std::bind_front(&TextRules::next_text, rules_))}};
  }

 private:
  std::shared_ptr<const TextRules> rules_;  // a stream may outlive the resource
};

}  // namespace

void add_extract_text(Registry& registry) {
  registry.add_controller<ExtractText>("record-stream/ExtractText");
}

}  // namespace ebb::modules::record_stream
