#pragma once

#include <exception>
#include <string>

#include "rpc/peer.hpp"

namespace ebb::modules::mcp_server {

/// Thrown to answer a request with a JSON-RPC error.
struct Rejection : std::exception {
  explicit Rejection(rpc::Fault error, int http_status = 200)
      : fault{std::move(error)}, status{http_status} {}
  static Rejection invalid_params(std::string message) {
    return Rejection{{rpc::kInvalidParams, std::move(message)}};
  }

  rpc::Fault fault;
  int status;
};

}  // namespace ebb::modules::mcp_server
