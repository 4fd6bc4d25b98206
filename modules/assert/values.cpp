// Assert.Equals, Matches, Contains and Schema.
#include <algorithm>

#include <fmt/format.h>

#include "modules/assert/assertion.hpp"
#include "schema/pattern.hpp"
#include "schema/schema.hpp"
#include "schema/shorthand.hpp"

namespace ebb::modules::assert {
namespace {

class Equals final : public InputAssertion {
  Faults judge(ResourceContext&, const Value& inputs) const override {
    if (inputs["actual"] == inputs["expected"]) return {};
    return {fmt::format("expected {}, got {}", show(inputs["expected"]), show(inputs["actual"]))};
  }
};

class Matches final : public InputAssertion {
  Faults judge(ResourceContext& ctx, const Value& inputs) const override {
    const std::string_view source = inputs["pattern"].as_string();
    const std::string_view flags = inputs["flags"].is_null() ? "" : inputs["flags"].as_string();
    if (compile(ctx, source, flags).found_in(inputs["actual"].as_string())) return {};
    return {fmt::format("{} does not match /{}/{}", show(inputs["actual"]), source, flags)};
  }

  /// `flags` are JavaScript's. Of those, d, g, u and v do not change whether there is a match.
  static schema::Pattern compile(const ResourceContext& ctx, std::string_view source,
                                 std::string_view flags) {
    const auto invalid = [&ctx](std::string_view problem) {
      return Error{"ERR_INVALID_CONFIG",
                   fmt::format("Assert.Matches \"{}\": invalid pattern: {}", ctx.name(), problem)};
    };
    if (flags.find_first_not_of("dgimsuvy") != std::string_view::npos) {
      throw invalid(fmt::format("the flags '{}' may hold only d, g, i, m, s, u, v and y", flags));
    }
    std::string flagged;
    for (const char mode : {'i', 'm', 's'}) {
      if (flags.find(mode) != std::string_view::npos) flagged += fmt::format("(?{})", mode);
    }
    const bool sticky = flags.find('y') != std::string_view::npos;
    flagged += sticky ? fmt::format("\\A(?:{})", source) : std::string{source};
    schema::Pattern pattern{flagged};
    if (!pattern.error().empty()) throw invalid(pattern.error());
    return pattern;
  }
};

class Contains final : public InputAssertion {
  Faults judge(ResourceContext&, const Value& inputs) const override {
    const Value& actual = inputs["actual"];
    const Value& part = inputs["value"];
    if (actual.is_list()) {
      if (std::ranges::find(actual.as_list(), part) != actual.as_list().end()) return {};
      return {fmt::format("{} does not contain element {}", show(actual), show(part))};
    }
    if (!actual.is_string())
      return {fmt::format("actual must be string or array; got {}", actual.type_name())};
    if (!part.is_string()) return {fmt::format("actual is a string but value is {}", part.type_name())};
    if (actual.as_string().find(part.as_string()) != std::string_view::npos) return {};
    return {fmt::format("{} does not contain substring {}", show(actual), show(part))};
  }
};

class Conforms final : public InputAssertion {
 public:
  explicit Conforms(ResourceContext& ctx)
      : schema_{schema::Schema::compile(schema::expand_shorthand(ctx.config()["schema"].schema()))} {}

 private:
  Faults judge(ResourceContext&, const Value& inputs) const override {
    const std::vector<schema::Issue> issues = schema_.validate(schema_.prepare(inputs));
    if (issues.empty()) return {};
    return {fmt::format("{} does not fit the schema: {}", show(inputs), schema::describe(issues))};
  }

  schema::Schema schema_;
};

}  // namespace

void add_value_assertions(Registry& registry) {
  registry.add_controller<Equals>("assert/Equals");
  registry.add_controller<Matches>("assert/Matches");
  registry.add_controller<Contains>("assert/Contains");
  registry.add_controller<Conforms>("assert/Schema");
}

}  // namespace ebb::modules::assert
