#pragma once

#include "modules/mcp-server/entry.hpp"

namespace ebb::modules::mcp_server {

class Prompt : public Entry {
 public:
  Prompt(const Config& entry, const Logger& log);

  Map get(const Call& call) const;
  /// The `suggestions` of an argument that begin with `typed`, in any case.
  List suggest(const Value& argument, std::string_view typed) const;

 private:
  List arguments_;
};

}  // namespace ebb::modules::mcp_server
