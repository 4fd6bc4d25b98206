#include "check/structure/throws.hpp"

#include <algorithm>

#include "check/separate_run.hpp"
#include "check/structure/bodies.hpp"
#include "value/text.hpp"

namespace ebb::check {
namespace {

bool throws_flag(const manifest::Node* declaration, std::string_view flag) {
  const auto* value = declaration ? declaration->find(flag) : nullptr;
  return value && value->value == true;
}

Throws as_optional(Throws throws) {
  for (auto& [code, thrown] : throws.codes) thrown.must_be_caught = false;
  throws.is_unbounded = false;
  return throws;
}

/// The slot that makes a separate run of `steps`: that member, or where its kind forwards it. May be null.
const manifest::Node* separate_run_of(const manifest::Resource& resource, const manifest::Node& steps) {
  if (holds_separate_run(steps)) return &steps;
  std::vector<const manifest::Node*> configs;
  for (const auto* kind = resource.kind; kind; kind = kind->parent) {
    if (kind->base) configs.push_back(kind->base);
    if (!kind->body) continue;
    for (const auto* part : kind->body->resources) configs.push_back(part->config);
  }
  for (const auto* config : configs) {
    for (const auto* slot : config->children) {
      if (holds_separate_run(*slot) && slot->self_path() == std::vector{steps.key}) return slot;
    }
  }
  return nullptr;
}

/// What becomes of a separate run's errors for whoever starts it.
Throws as_seen_by_starter(Throws throws, const manifest::Node& slot) {
  if (!can_be_rejoined(slot)) {
    for (auto& [code, thrown] : throws.codes) thrown.separate_run = &slot;
  }
  return as_optional(std::move(throws));
}

/// Every resource that `resource` calls and waits for.
std::vector<ResourceWalk::Link> awaited_calls(const manifest::Resource& resource) {
  std::vector<ResourceWalk::Link> links;
  resource.config->for_each([&](const manifest::Node& node) {
    if (node.reference.target && node.reference.uses.call)
      links.push_back({&resource, node.reference.target});
  });
  for (const auto* kind = resource.kind; kind; kind = kind->parent) {
    for (const auto& delegate : kind->delegates) {
      if (delegate.target) links.push_back({&resource, delegate.target});
    }
  }
  return links;
}

Throws of_code_field(const manifest::Node* code, const Throws* caught) {
  Throws throws;
  const bool is_expression = code && code->type == manifest::Node::Type::Expression;
  const cel::Ast* ast = is_expression ? &code->expressions.front().ast : nullptr;
  if (code && code->is_string()) {
    throws.codes.emplace(code->text(), ThrownCode{code->position});
  } else if (ast && ast->root().kind == cel::Node::Kind::Literal) {
    throws.codes.emplace(to_text(ast->root().literal), ThrownCode{code->position});
  } else if (ast && caught && trim(ast->source()) == "error.code") {
    throws.codes = caught->codes;
    if (caught->makes_calls) throws.codes.emplace("INTERNAL_ERROR", ThrownCode{code->position});
  } else {
    throws.is_unbounded = true;
  }
  return throws;
}

bool is_error_code(const cel::Node& node) {
  return node.kind == cel::Node::Kind::Select && node.name == "code" &&
         node.child(0).kind == cel::Node::Kind::Identifier && node.child(0).name == "error";
}

bool add_code_literal(const cel::Node& node, CodeList& codes) {
  if (node.kind != cel::Node::Kind::Literal || !node.literal.is_string()) return false;
  codes.emplace_back(node.literal.as_string());
  return true;
}

/// True if `condition` holds exactly when `error.code` is one of the codes that this adds.
bool add_matched_codes(const cel::Node& condition, CodeList& codes) {
  if (condition.kind == cel::Node::Kind::Or) {
    return std::ranges::all_of(condition.children,
                               [&](const auto& term) { return add_matched_codes(*term, codes); });
  }
  if (condition.kind != cel::Node::Kind::Binary) return false;
  const auto& left = condition.child(0);
  const auto& right = condition.child(1);
  if (condition.name == "==") {
    return is_error_code(left) ? add_code_literal(right, codes)
                               : is_error_code(right) && add_code_literal(left, codes);
  }
  return condition.name == "in" && is_error_code(left) && right.kind == cel::Node::Kind::List &&
         std::ranges::all_of(right.children,
                             [&](const auto& item) { return add_code_literal(*item, codes); });
}

}  // namespace

CodeList codes_matched_by(const manifest::Node& entry) {
  const auto* when = entry.find("when");
  CodeList codes;
  if (!when || when->type != manifest::Node::Type::Expression) return {};
  return add_matched_codes(when->expressions.front().ast.root(), codes) ? codes : CodeList{};
}

void Throws::add(const Throws& other) {
  for (const auto& [code, thrown] : other.codes) {
    const auto [entry, added] = codes.emplace(code, thrown);
    const ThrownCode& known = entry->second;
    if (!added && (known.separate_run || (thrown.must_be_caught && !known.must_be_caught)))
      entry->second = thrown;
  }
  is_unbounded = is_unbounded || other.is_unbounded;
  makes_calls = makes_calls || other.makes_calls;
}

ThrowsIndex::ThrowsIndex()
    : walk_{{.links_of = awaited_calls, .on_done = [this](const manifest::Resource& resource) {
               auto throws = of_resource(resource);
               known_[&resource] = std::move(throws);
             }}} {}

const Throws& ThrowsIndex::of(const manifest::Resource& resource) {
  walk_.visit(resource);
  return known_[&resource];
}

Throws ThrowsIndex::of_resource(const manifest::Resource& resource) {
  const auto* declaration = resource.kind->inherited("throws");
  Throws throws{.is_unbounded = throws_flag(declaration, "passthrough")};
  if (const auto* codes = declaration ? declaration->find("codes") : nullptr) {
    for (const auto* code : codes->children)
      throws.codes.emplace(code->key, ThrownCode{code->key_position, code->find("data"),
                                                 !throws_flag(code, "x-ebb-optional")});
  }

  Throws inner;
  bool has_steps = false;
  for (const auto* member : resource.config->children) {
    if (!member->field->is_step_list) continue;
    has_steps = true;
    const Throws of_member = of_steps(member, nullptr);
    const auto* separate_run = separate_run_of(resource, *member);
    inner.add(separate_run ? as_seen_by_starter(of_member, *separate_run) : of_member);
  }
  if (!has_steps) {
    for (const auto& link : awaited_calls(resource)) inner.add(known_[link.to]);
  }
  throws.add(throws_flag(declaration, "inherit") ? inner : as_optional(inner));
  // Telo reads only a kind's own declaration, so its manifests need not catch what an ancestor declares.
  return declaration && declaration->parent != resource.kind->document ? as_optional(throws) : throws;
}

Throws ThrowsIndex::of_steps(const manifest::Node* steps, const Throws* caught) {
  Throws throws;
  if (!steps) return throws;
  for (const auto* step : steps->children) throws.add(of_step(*step, caught));
  return throws;
}

Throws ThrowsIndex::of_step(const manifest::Node& step, const Throws* caught) {
  if (step.find("try")) return of_try(step, caught);
  if (step.find("throw")) return of_code_field(step.at("throw/code"), caught);
  Throws throws;
  if (const auto* call = step.find("invoke"); call && call->reference.target) {
    const auto& target = *call->reference.target;
    const bool throws_its_input = throws_flag(target.kind->inherited("throws"), "passthrough");
    throws = throws_its_input ? of_code_field(step.at("inputs/code"), caught) : known_[&target];
    throws.makes_calls = true;
  }
  for (const auto* key : {"then", "else", "do", "default", "elseif"})
    throws.add(of_steps(step.find(key), caught));
  if (const auto* cases = step.find("cases")) {
    for (const auto* branch : cases->children) throws.add(of_steps(branch, caught));
  }
  return throws;
}

Throws ThrowsIndex::of_try(const manifest::Node& step, const Throws* caught) {
  const auto attempted = of_steps(step.find("try"), caught);
  auto throws = step.find("catch") ? of_steps(step.find("catch"), &attempted) : attempted;
  throws.is_unbounded = throws.is_unbounded || attempted.is_unbounded;
  throws.add(of_steps(step.find("finally"), caught));
  return throws;
}

}  // namespace ebb::check
