// The HTTP headers in which a modern request repeats parts of its body, for gateways to route on.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "ebb/log.hpp"
#include "http/headers.hpp"
#include "mcp/message.hpp"

namespace ebb::mcp {

class MirroredHeaders {
 public:
  /// An argument that a tool's schema marks with `x-mcp-header`.
  struct Parameter {
    std::string header;
    std::vector<std::string> path;
  };

  /// Notes the marks in an answer to `tools/list`. Returns it without the tools whose marks are invalid.
  Message learn(Message answer, const Logger& log);
  /// Mcp-Method, Mcp-Name and Mcp-Param-*.
  http::Headers of(const Message& message) const;

 private:
  std::map<std::string, std::vector<Parameter>, std::less<>> parameters_by_tool_;
};

}  // namespace ebb::mcp
