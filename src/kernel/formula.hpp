// A Formula is a tree of parts, which mirrors the YAML that it was compiled from.
#pragma once

#include <memory>

#include "ebb/config.hpp"

namespace ebb::kernel {

class Part {
 public:
  virtual ~Part() = default;
  virtual Value evaluate(Arguments arguments) const = 0;
  virtual bool reads(std::string_view name, std::string_view member) const = 0;
};

std::shared_ptr<const Part> compile_constant(Value value);
/// `node` is an expression, interpolated text or `!sql`.
std::shared_ptr<const Part> compile_computed(const manifest::Node& node, const Lexical& lexical,
                                             const Names& names);
/// `config` is a list or a map.
std::shared_ptr<const Part> compile_collection(const Config& config, const Names& names);

/// False for false, null, zero and empty text.
bool is_truthy(const Value& value);

}  // namespace ebb::kernel
