// The controller of StdioServer.
#pragma once

#include <optional>

#include "mcp/standard_streams.hpp"
#include "modules/mcp-server/service.hpp"

namespace ebb::modules::mcp_server {

/// All of it runs on one loop: that of the fibers which initialise and run it.
class StdioServer final : public Controller {
 public:
  explicit StdioServer(ResourceContext& ctx);

  Chain init(ResourceContext& ctx) override;
  Chain run(ResourceContext& ctx) override;

 private:
  Done<> take_streams();
  void serve(ResourceContext& ctx);
  void take(std::string_view line);
  void start(mcp::Message request);
  void finish_requests(std::chrono::milliseconds grace);

  Service service_;
  Session session_;
  std::optional<mcp::StandardStreams> streams_;
  CancellationSource out_of_grace_;
  io::WaitGroup requests_;
};

}  // namespace ebb::modules::mcp_server
