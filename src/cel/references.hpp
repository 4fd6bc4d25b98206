// What an expression reads and calls, found without evaluating it.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cel/ast.hpp"

namespace ebb::cel {

/// A free variable and the members that are read from it by name: `resources.db['url']`, also with `?` or
/// inside has(), is {"resources", "db", "url"}. A computed or numeric index ends the chain.
struct MemberChain {
  std::vector<std::string> names;
  std::size_t offset = 0;
};

/// In source order, each at its full length. The variables of macros are left out.
std::vector<MemberChain> member_chains(const Ast& ast);

/// The first name of each chain, once.
std::vector<std::string> free_variables(const Ast& ast);

/// The calls, such as uuidv4() and nowIso(), that may give another result each time. They point into `ast`.
std::vector<const Node*> nondeterministic_calls(const Ast& ast);

}  // namespace ebb::cel
