// The methods of MCP, in both eras and on any transport. Any thread may use it.
#pragma once

#include <optional>

#include "mcp/mirrored_headers.hpp"
#include "modules/mcp-server/prompt.hpp"
#include "modules/mcp-server/rejection.hpp"
#include "modules/mcp-server/resource.hpp"
#include "modules/mcp-server/tool.hpp"

namespace ebb::modules::mcp_server {

struct Reply {
  static Reply rejecting(const Value& id, const Rejection& rejection) {
    return {mcp::Message::failure(id, rejection.fault), rejection.status};
  }

  mcp::Message message;
  /// For HTTP.
  int status = 200;
};

class Service {
 public:
  /// From the fields that both transports have.
  explicit Service(ResourceContext& ctx);

  /// Runs the call on a root context. Nothing if it was cancelled meanwhile. It does not throw.
  std::optional<Reply> answer(const Call& call) const;
  /// True if an entry reads `request.session`.
  bool reads_session() const;

 private:
  Reply reply_to(const Call& call) const;
  void check_modern_request(const Call& call) const;
  Map dispatch(const Call& call) const;
  Map introduction() const;
  Map initialize(const Call& call) const;
  Map complete(const Call& call) const;
  const Prompt& prompt_named(const Value& name) const;
  Map as_modern_result(const Call& call, Map result) const;

  Logger log_;
  Value server_info_;
  Value instructions_;
  Catalogue<Tool> tools_;
  Catalogue<Resource> resources_;
  Catalogue<Prompt> prompts_;
  mcp::MirroredHeaders mirrored_headers_;
};

}  // namespace ebb::modules::mcp_server
