#include "modules/mcp-server/progress.hpp"

#include <limits>
#include <map>

#include "mcp/revisions.hpp"
#include "value/random.hpp"

namespace ebb::modules::mcp_server {
namespace {

struct Recipient {
  io::Mutex mutex;
  /// Null once the request is over.
  const Call* call = nullptr;
  double reported = -std::numeric_limits<double>::infinity();
};

class Recipients {
 public:
  static Recipients& of_process() {
    static Recipients recipients;
    return recipients;
  }

  void add(const std::string& address, const Call& call) {
    const auto recipient = std::make_shared<Recipient>();
    recipient->call = &call;
    const std::lock_guard lock{mutex_};
    by_address_.emplace(address, recipient);
  }

  std::shared_ptr<Recipient> find(std::string_view address) {
    const std::lock_guard lock{mutex_};
    const auto found = by_address_.find(address);
    return found == by_address_.end() ? nullptr : found->second;
  }

  std::shared_ptr<Recipient> remove(const std::string& address) {
    const std::lock_guard lock{mutex_};
    return by_address_.extract(address).mapped();
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Recipient>, std::less<>> by_address_;
};

}  // namespace

ProgressListener::ProgressListener(const Call& call) {
  if (call.meta()[mcp::meta::kProgressToken].is_null()) return;
  address_ = uuid_v4();
  Recipients::of_process().add(address_, call);
}

ProgressListener::~ProgressListener() {
  if (address_.empty()) return;
  const std::shared_ptr<Recipient> recipient = Recipients::of_process().remove(address_);
  const std::lock_guard lock{recipient->mutex};
  recipient->call = nullptr;
}

Value Progress::invoke(ResourceContext& /*ctx*/, const Value& inputs) {
  const std::shared_ptr<Recipient> recipient = Recipients::of_process().find(inputs["to"].as_string());
  if (!recipient) return {};
  const std::lock_guard lock{recipient->mutex};
  const Call* call = recipient->call;
  const double progress = inputs["progress"].as_double();
  if (!call || call->cancellation.is_cancelled() || progress <= recipient->reported) return {};
  recipient->reported = progress;

  Map params = inputs.as_map();
  params.erase("to");
  params.set(mcp::meta::kProgressToken, call->meta()[mcp::meta::kProgressToken]);
  call->send(mcp::Message::notification("notifications/progress", std::move(params)));
  return {};
}

}  // namespace ebb::modules::mcp_server
