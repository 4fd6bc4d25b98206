// The controller of HttpEndpoint: Streamable HTTP.
#pragma once

#include <memory>

#include "modules/http-server/site.hpp"
#include "modules/mcp-server/http_reply.hpp"
#include "modules/mcp-server/origin_guard.hpp"
#include "modules/mcp-server/service.hpp"
#include "modules/mcp-server/sessions.hpp"

namespace ebb::modules::mcp_server {

class HttpEndpoint final : public Controller, public http_server::Mount {
 public:
  explicit HttpEndpoint(ResourceContext& ctx);

  void attach(http_server::MountPoint& point) const override;

 private:
  void serve(http_server::Visit& visit) const;
  void serve_messages(http_server::Visit& visit, const std::vector<mcp::Message>& messages) const;
  std::optional<Reply> answer(const http_server::Visit& visit, Session& session, const mcp::Message& request,
                              HttpReply& response) const;
  std::shared_ptr<Session> session_for(http_server::Visit& visit, const mcp::Message& message) const;
  std::shared_ptr<Session> session_named_by(const http_server::Visit& visit) const;

  Service service_;
  OriginGuard guard_;
  /// Null unless it is `stateful`.
  std::unique_ptr<Sessions> sessions_;
  /// Entries that tell clients apart by their sessions would take all modern ones for one. So those are
  /// refused, in the way that makes them fall back to `initialize`.
  bool speaks_modern_ = true;
};

}  // namespace ebb::modules::mcp_server
