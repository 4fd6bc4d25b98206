#include "modules/durable-local/deploys/fingerprint.hpp"

#include <fmt/format.h>

#include "modules/durable-local/deploys/call_chain.hpp"
#include "modules/durable-local/deploys/digests.hpp"
#include "modules/durable-local/journal/reading.hpp"
#include "value/text.hpp"

namespace ebb::modules::durable_local {
namespace {

using Then = ControllerOutline::Then;

std::string digest_of_text(const StaticConfig& config) { return digest_of(config.as_written()); }

Value contract_as_written(const manifest::Contract* contract) {
  if (!contract) return {};
  List parts{contract->schema};
  for (const manifest::TypeRule& rule : contract->rules) parts.push_back(rule.condition.source());
  return parts;
}

/// `mapping` is `inputs` or `result`, of the link's kind and of each that it extends.
Value mappings_as_written(const ChainLink& link, const manifest::Node* manifest::Kind::* mapping) {
  List mappings;
  for (const manifest::Kind* kind = link.instance.declared->kind; kind; kind = kind->parent) {
    if (kind->*mapping)
      mappings.push_back(StaticConfig{kind->*mapping, link.implementation->self}.as_written());
  }
  return mappings;
}

/// The names of its receipts derive from that of the scope.
bool is_sequence_with_scope(const ChainLink& link) {
  return link.then() == Then::RunsSteps && link.implementation->config["effects"].value() == true;
}

/// As in "Effect.Action 'charge' (Shop.charge@1)". What a computed identity comes to is told by `kept_steps`.
std::string describe_link(const ChainLink& link, std::string_view kept_steps) {
  const manifest::Resource& declared = *link.instance.declared;
  const std::string name = link.instance.name();
  std::string text = fmt::format("{} '{}'", declared.kind->canonical_name, name);
  if (link.then() != Then::Acts) return is_sequence_with_scope(link) ? text + " (a scope)" : text;
  const auto field_or = [&](std::string_view key, const std::string& fallback) {
    const StaticConfig field = link.implementation->config[key];
    if (field.is_computed()) return fmt::format("computed in {}", kept_steps);
    return field ? to_text(field.value()) : fallback;
  };
  return fmt::format("{} ({}@{})", text, field_or("id", declared.module->name + "." + name),
                     field_or("version", "1"));
}

bool has_steps(const ChainLink& link) {
  return link.then() == Then::RunsSteps || link.then() == Then::Loops || link.then() == Then::FansOut;
}

bool computes(const ChainLink& link) { return has_steps(link) || link.then() == Then::Computes; }

/// A name inside a template, or one made from a place, has no bearing on the result.
Value ending_as_written(const ChainLink& link) {
  const manifest::Resource& declared = *link.instance.declared;
  List ending{declared.kind->canonical_name, link.instance.self || declared.origin ? "" : declared.name,
              contract_as_written(declared.output_type), mappings_as_written(link, &manifest::Kind::result)};
  if (!computes(link)) return ending;
  if (is_sequence_with_scope(link)) ending.push_back("effects");
  for (const char* key : {"collection", "outputs", "catches", "bindings", "value", "choices", "default"})
    ending.push_back(link.implementation->config[key].as_written());
  return ending;
}

Map print_of_chain(const std::vector<ChainLink>& chain, std::string_view kept_steps) {
  std::vector<std::string> names;
  List contracts;
  List mappings;
  List ending;
  for (const ChainLink& link : chain) {
    names.push_back(describe_link(link, kept_steps));
    contracts.push_back(contract_as_written(link.instance.declared->input_type));
    contracts.push_back(contract_as_written(link.instance.declared->output_type));
    mappings.push_back(mappings_as_written(link, &manifest::Kind::inputs));
    ending.push_back(ending_as_written(link));
  }
  const bool is_computed = !chain.empty() && computes(chain.back());
  if (is_computed) ending.push_back(mappings);
  return Map{{"chain", fmt::to_string(fmt::join(names, " > "))},
             {"contracts", digest_of(contracts)},
             {"mappings", digest_of(mappings)},
             {"ending", digest_of(ending)},
             {"computes", is_computed}};
}

class FingerprintReader {
 public:
  explicit FingerprintReader(std::string_view kept_steps) : kept_steps_{kept_steps} {}

  Value read(const manifest::Resource& workflow) {
    const StaticConfig config = implementations_.find({&workflow})->config;
    bodies_.push_back({.steps = config["steps"]});
    // Reading a body may add to `bodies_`.
    std::vector<LinkedText> essences;
    while (essences.size() < bodies_.size()) essences.push_back(read_body(bodies_[essences.size()]));
    const std::vector<std::string> deep = deep_digests_of(essences);
    List prints;
    for (Body& body : bodies_) {
      body.print.set("deep", deep[prints.size()]);
      prints.push_back(std::move(body.print));
    }
    return Map{{"inputs", digest_of_text(config["inputs"])}, {"bodies", std::move(prints)}};
  }

 private:
  struct Body {
    Map print{};
    StaticConfig steps{};
    std::vector<Dispatch> targets{};
  };

  /// Returns the essence of its steps: what decides the form of their results. Conditions, `retry`, `timeout`
  /// and the inputs of a call whose result comes from outside are no part of that.
  LinkedText read_body(Body& body) {
    std::int64_t earlier = 0;
    for (const Dispatch& target : body.targets)
      body.print.set(numbered_label("targets", earlier++), place_of(target));
    essence_ = {};
    if (body.steps) body.print.set("steps", print_of_steps(body.steps));
    return std::move(essence_);
  }

  void add_to_essence(std::string_view text) { essence_.text += fmt::format("{}:{}", text.size(), text); }

  std::size_t place_of(const Dispatch& dispatch) {
    const auto [known, is_new] = places_.try_emplace(dispatch, bodies_.size());
    if (!is_new) return known->second;
    const std::vector<ChainLink> chain = chain_of(dispatch, implementations_);
    Body& body = bodies_.emplace_back(Body{print_of_chain(chain, kept_steps_)});
    if (chain.empty() || !chain.back().controller) return known->second;
    const StaticConfig& config = chain.back().implementation->config;
    for (const char* decision : {"collection", "condition", "maxIterations", "value", "token"}) {
      const std::string_view label = decision == std::string_view{"token"} ? "terms" : decision;
      if (config[decision]) body.print.set(label, digest_of_text(config[decision]));
    }
    if (has_steps(chain.back())) {
      body.steps = config["steps"];
      body.targets = targets_of(config).value_or(std::vector<Dispatch>{});
    }
    return known->second;
  }

  Map print_of_steps(const StaticConfig& steps) {
    if (steps.is_computed()) add_to_essence(kept_steps_);
    Map prints;
    std::map<std::string, std::int64_t> occurrences;
    for (const StaticConfig& step : steps.items()) {
      const std::string name = to_text(step["name"].value());
      add_to_essence(name);
      prints.set(numbered_label(name, occurrences[name]++), print_of_step(step));
    }
    add_to_essence("");
    return prints;
  }

  Map print_of_step(const StaticConfig& step) {
    for (const char* key : {"name", "invoke", "elseif", "cases"}) {
      if (step[key].is_computed()) add_to_essence(kept_steps_);
    }
    Map print;
    for (const char* decision : {"when", "inputs", "if", "while", "switch", "value", "throw"}) {
      if (step[decision]) print.set(decision, digest_of_text(step[decision]));
    }
    for (const char* decision : {"value", "throw"}) add_to_essence(digest_of_text(step[decision]));
    if (const std::optional<StaticInstance> target = step["invoke"].target())
      add_callee(*target, step, print);
    if (step["do"]) {
      print.set("do", essence_.includes.emplace_back(bodies_.size()));
      bodies_.push_back({.steps = step["do"]});
    }
    add_branches(step, print);
    return print;
  }

  void add_callee(const StaticInstance& target, const StaticConfig& step, Map& print) {
    const std::size_t place = essence_.includes.emplace_back(place_of({target, Verb::Invoke}));
    print.set("callee", place);
    const Map& callee = bodies_[place].print;
    add_to_essence(callee.find("ending")->as_string());
    if (*callee.find("computes") == true) add_to_essence(digest_of_text(step["inputs"]));
  }

  void add_branches(const StaticConfig& step, Map& print) {
    const auto add = [&](const std::string& label, const StaticConfig& steps) {
      if (!steps) return;
      add_to_essence(label);
      print.set(label, Map{{"steps", print_of_steps(steps)}});
    };
    for (const char* label : {"then", "else", "default", "try", "catch", "finally"}) add(label, step[label]);
    std::int64_t earlier = 0;
    for (const StaticConfig& branch : step["elseif"].items()) {
      add(fmt::format("elseif[{}]/then", earlier), branch["then"]);
      print.set(numbered_label("if", ++earlier), digest_of_text(branch["if"]));
    }
    for (const StaticConfig& branch : step["cases"].items())
      add(fmt::format("cases/{}", branch.key()), branch);
  }

  std::string_view kept_steps_;
  Implementations implementations_;
  std::deque<Body> bodies_;
  std::map<Dispatch, std::size_t> places_;
  /// Of the body that is being read.
  LinkedText essence_;
};

}  // namespace

Value fingerprint_of(const manifest::Resource& workflow, std::string_view kept_steps) {
  return FingerprintReader{kept_steps}.read(workflow);
}

}  // namespace ebb::modules::durable_local
