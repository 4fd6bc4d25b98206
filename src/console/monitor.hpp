// What a monitoring system reads: /metrics, /healthz and /readyz.
#pragma once

#include <atomic>
#include <optional>
#include <string_view>

#include "http/server.hpp"
#include "io/loop_group.hpp"

namespace ebb::console {

/// It has a loop of its own, so that it answers however busy the application is, and until that has unwound.
class Monitor {
 public:
  /// Enables metrics and serves them at HOST:PORT. It is no longer ready once `stop` is cancelled.
  /// Throws ERR_USAGE, ERR_HTTP_PORT_IN_USE or ERR_HTTP_LISTEN_FAILED.
  Monitor(std::string_view address, CancellationToken stop);
  ~Monitor();

  void mark_started() { started_ = true; }

 private:
  http::Response answer(const http::RequestHead& request) const;

  CancellationToken stop_;
  std::atomic<bool> started_{false};
  io::LoopGroup loop_{1};
  std::optional<http::Server> server_;
};

}  // namespace ebb::console
