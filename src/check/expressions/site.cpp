#include "check/expressions/site.hpp"

#include <fmt/format.h>

namespace ebb::check {

std::string Site::describe(std::string_view fault) const {
  return fmt::format("{}: !{} at '{}': {}", owner, node.type == manifest::Node::Type::Sql ? "sql" : "cel",
                     node.path(), fault);
}

manifest::Diagnostic& report_issue(const Site& site, const manifest::Expression& expression,
                                   const cel::Issue& issue) {
  std::string replacement = issue.replacement;
  if (replacement.empty() && !issue.candidates.empty()) {
    const std::string written = issue.chain.substr(issue.chain.rfind('.') + 1);
    replacement = manifest::closest_match(written, issue.candidates).value_or("");
  }
  auto& diagnostic = site.diagnostics.error(issue.code, expression.position_of(issue.begin, issue.end),
                                            site.describe(issue.message));
  diagnostic.help = replacement.empty() ? issue.help : fmt::format("did you mean '{}'?", replacement);

  // A fix stands for the whole value, so text around the expression rules one out.
  if (issue.replacement.empty() || site.node.type == manifest::Node::Type::Interpolation) return diagnostic;
  std::string whole{site.node.text()};
  const std::size_t start = whole.find(expression.ast.source());
  if (start != std::string::npos && start == whole.rfind(expression.ast.source())) {
    diagnostic.fix = whole.replace(start + issue.begin, issue.end - issue.begin, issue.replacement);
  }
  return diagnostic;
}

}  // namespace ebb::check
