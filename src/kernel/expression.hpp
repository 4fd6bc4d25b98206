// One CEL expression in its place: the module's globals are constants, and the caller's names are slots.
#pragma once

#include <vector>

#include "cel/program.hpp"
#include "cel/references.hpp"
#include "kernel/formula.hpp"
#include "manifest/node.hpp"

namespace ebb::kernel {

class LiveScope;

class Expression final : public Part {
 public:
  Expression(const manifest::Expression& source, const Lexical& lexical, const Names& names);

  Value evaluate(Arguments arguments) const override;
  bool reads(std::string_view name, std::string_view member) const override;

 private:
  Value evaluate_with_resources(Arguments arguments) const;

  const manifest::Expression& source_;
  const LiveScope& scope_;
  std::vector<cel::MemberChain> chains_;
  cel::Program program_;
  /// `resources` changes as they run, so it is a slot too: the one after the caller's.
  std::size_t resources_slot_;
  bool reads_resources_;
};

}  // namespace ebb::kernel
