#include "modules/run/bindings.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace ebb::modules::run {

Bindings::Bindings(const Config& config) {
  const std::vector<Config> declared = config.items();
  for (const Config& binding : declared) names_.push_back(binding.key());
  names_.emplace_back("inputs");
  for (const Config& binding : declared) bindings_.push_back({binding.formula(names_), {}});
  for (Reader& binding : bindings_) binding = reader_of(binding.formula);
}

Bindings::Reader Bindings::compile(const Config& config) const { return reader_of(config.formula(names_)); }

Bindings::Reader Bindings::reader_of(Formula formula) const {
  Reader reader{std::move(formula), {}};
  std::vector<std::size_t> path;
  add_needs(reader.formula, reader.needs, path);
  return reader;
}

void Bindings::add_needs(const Formula& formula, std::vector<std::size_t>& needs,
                         std::vector<std::size_t>& path) const {
  for (std::size_t i = 0; i < bindings_.size(); ++i) {
    if (!formula.reads(names_[i]) || std::ranges::count(needs, i) > 0) continue;
    if (std::ranges::count(path, i) > 0) {
      throw Error{"ERR_BINDING_CYCLE", fmt::format("the binding '{}' depends on itself", names_[i])};
    }
    path.push_back(i);
    add_needs(bindings_[i].formula, needs, path);
    path.pop_back();
    needs.push_back(i);
  }
}

Bindings::Call::Call(const Bindings& bindings, const Value& inputs)
    : bindings_{bindings}, inputs_{inputs}, outcomes_(bindings.bindings_.size()) {
  if (outcomes_.empty()) return;
  arguments_.resize(outcomes_.size());
  arguments_.push_back(&inputs);
}

Value Bindings::Call::evaluate(const Reader& reader) {
  if (outcomes_.empty()) return reader.formula(inputs_);
  for (const std::size_t i : reader.needs) {
    if (arguments_[i] || outcomes_[i].failure) continue;
    try {
      outcomes_[i].value = evaluate_now(bindings_.bindings_[i]);
      arguments_[i] = &outcomes_[i].value;
    } catch (const Error&) {
      outcomes_[i].failure = std::current_exception();
    }
  }
  return evaluate_now(reader);
}

// A binding that failed is left undefined. If the formula then fails, that is the likelier cause.
Value Bindings::Call::evaluate_now(const Reader& reader) const {
  try {
    return reader.formula.evaluate(arguments_);
  } catch (const Error&) {
    for (const std::size_t i : reader.needs) {
      if (outcomes_[i].failure) std::rethrow_exception(outcomes_[i].failure);
    }
    throw;
  }
}

}  // namespace ebb::modules::run
