#include "ebb/config.hpp"

#include <fmt/core.h>

#include "kernel/formula.hpp"
#include "kernel/instance.hpp"
#include "kernel/lexical.hpp"
#include "kernel/live_scope.hpp"
#include "kernel/passage.hpp"
#include "kernel/place.hpp"
#include "kernel/steps.hpp"
#include "value/text.hpp"

namespace ebb {

Config::Config(const manifest::Node& node, const kernel::Lexical& lexical)
    : node_{&node}, lexical_{&lexical}, key_{node.key}, present_{true} {
  if (!node.is_computed()) return;
  const auto self_path = lexical.self ? node.self_path() : std::nullopt;
  if (const auto forwarded = self_path ? lexical.self->forward(*self_path) : std::nullopt) {
    const manifest::Node* fallback = *forwarded ? nullptr : node.field->keyword("default");
    *this = fallback ? computed(fallback->value, {}) : *forwarded;
    key_ = node.key;
  } else if (node.timing != manifest::Timing::Call) {
    *this = computed(lexical.evaluate_once(node), node.key);
  }
}

Config Config::computed(Value value, std::string key) const {
  Config place;
  place.node_ = node_;
  place.value_ = std::move(value);
  place.key_ = std::move(key);
  place.present_ = true;
  return place;
}

Config Config::operator[](std::string_view key) const {
  if (is_computed()) {
    const Value* member = value_.is_map() ? value_.as_map().find(key) : nullptr;
    if (member) return computed(*member, std::string{key});
  } else if (const manifest::Node* member = present_ ? node_->find(key) : nullptr) {
    Config part{*member, *lexical_};
    kernel::Passage::hand_down(*this, key, part);
    return part;
  }
  Config absent;
  absent.node_ = node_;
  absent.key_ = key;
  return absent;
}

std::vector<Config> Config::items() const {
  std::vector<Config> items;
  if (!present_) return items;
  if (lexical_ && !node_->is_computed()) {
    for (const manifest::Node* child : node_->children) {
      Config item{*child, *lexical_};
      if (passage_) kernel::Passage::hand_down(*this, manifest::name_in_path(*child), item);
      if (item) items.push_back(std::move(item));
    }
  } else if (const Value whole = value(); whole.is_list()) {
    for (const Value& item : whole.as_list()) items.push_back(computed(item, {}));
  } else if (whole.is_map()) {
    for (const auto& [key, member] : whole.as_map()) items.push_back(computed(member, to_text(key)));
  }
  return items;
}

bool Config::is_list() const { return lexical_ ? node_->is_list() : value_.is_list(); }
bool Config::is_map() const { return lexical_ ? node_->is_map() : value_.is_map(); }
bool Config::is_ref() const { return lexical_ && node_->is_reference(); }

Value Config::value() const {
  if (!lexical_) return value_;
  return node_->is_constant ? node_->value : formula({}).evaluate({});
}

template <class Result, class Convert>
Result Config::convert(Result fallback, Convert to_type) const {
  const Value found = value();
  try {
    if (found.is_null()) return fallback;
    return Result{to_type(found)};
  } catch (const Error& mismatch) {
    throw invalid(mismatch.message());
  }
}

std::string Config::text(std::string_view fallback) const {
  return convert(std::string{fallback}, std::mem_fn(&Value::as_string));
}

std::int64_t Config::integer(std::int64_t fallback) const {
  return convert(fallback, std::mem_fn(&Value::as_int));
}

double Config::number(double fallback) const { return convert(fallback, std::mem_fn(&Value::as_double)); }

bool Config::flag(bool fallback) const { return convert(fallback, std::mem_fn(&Value::as_bool)); }

std::chrono::milliseconds Config::duration(std::chrono::milliseconds fallback) const {
  return convert(fallback, [](const Value& length) {
    return parse_duration(length.is_number() ? to_text(length) + "ms" : to_text(length));
  });
}

Ref Config::ref() const {
  if (is_ref()) return kernel::Passage::lead_to(lexical_->scope.resolve(*node_), *this);
  if (value().is_null()) return {};
  throw invalid("expected a resource: write `!ref NAME`, or declare one in place");
}

Value Config::schema() const {
  if (!lexical_ || node_->is_computed()) return value();
  const manifest::Contract* named = is_ref() ? node_->reference.target->declared_type : nullptr;
  if (named) return named->schema;
  // Within a template, parts of a schema may be computed from `self`.
  bool has_expression = false;
  node_->for_each([&](const manifest::Node& part) { has_expression |= part.is_computed(); });
  return has_expression ? value() : manifest::to_schema(*node_);
}

Formula Config::formula(const Names& names) const {
  if (!present_) return {};
  if (!lexical_) return Formula{kernel::compile_constant(value_)};
  if (node_->is_constant) return Formula{kernel::compile_constant(node_->value)};
  if (node_->is_computed()) return Formula{kernel::compile_computed(*node_, *lexical_, names)};
  if (node_->is_reference()) {
    const manifest::Resource& target = *node_->reference.target;
    return Formula{kernel::compile_constant(Map{{"kind", target.kind_node->text()}, {"name", target.name}})};
  }
  return Formula{kernel::compile_collection(*this, names)};
}

StepList Config::steps(const Names& names) const { return StepList{kernel::compile_steps(*this, names)}; }

Error Config::invalid(std::string_view problem) const {
  if (!node_) return {"ERR_INVALID_VALUE", std::string{problem}};
  std::string path = node_->path();
  if (!key_.empty() && key_ != node_->key) path += (path.empty() ? "" : ".") + key_;
  return {"ERR_INVALID_VALUE", fmt::format("{}: {}{}{}", kernel::place_of(node_->position), path,
                                           path.empty() ? "" : ": ", problem)};
}

}  // namespace ebb
