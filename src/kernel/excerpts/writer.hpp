// Takes an excerpt (manifest/excerpt.hpp) from a running application.
#pragma once

#include <string>
#include <vector>

#include "kernel/excerpts/rules.hpp"

namespace ebb::kernel {

/// The `fields` that the controller of `subject` sees, with what they reach. Resources that are inline, that
/// lead to steps, or that are types are kept; so is all that a kept `with:` or template declares. Others are
/// named.
Value write_excerpt(const Instance& subject, const std::vector<std::string>& fields,
                    const ExcerptRules& rules);

}  // namespace ebb::kernel
