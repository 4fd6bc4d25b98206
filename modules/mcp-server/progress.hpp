// Progress reports. A handler starts on the root context, so it finds its request by a name that it is given.
#pragma once

#include <memory>
#include <string>

#include "ebb/controller.hpp"
#include "modules/mcp-server/call.hpp"

namespace ebb::modules::mcp_server {

/// While it lasts, reports to its address reach the client of the call.
class ProgressListener {
 public:
  explicit ProgressListener(const Call& call);
  ProgressListener(const ProgressListener&) = delete;
  ProgressListener& operator=(const ProgressListener&) = delete;
  /// Waits for a report that is being sent.
  ~ProgressListener();

  /// `request.progress`. Empty if the client wants no reports.
  const std::string& address() const { return address_; }

 private:
  std::string address_;
};

class Progress final : public Controller {
 public:
  Value invoke(ResourceContext& ctx, const Value& inputs) override;
};

}  // namespace ebb::modules::mcp_server
