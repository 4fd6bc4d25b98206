// One resource whose controller is in a host: Ebb's calls of it, and its ResourceContext as the host reaches
// it. Any thread may use it.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "ebb/controller.hpp"
#include "kernel/hosts/connection.hpp"
#include "kernel/hosts/lent_config.hpp"

namespace ebb::kernel::hosts {

class HostedResource {
 public:
  /// `options` are for all its calls.
  HostedResource(ResourceContext& ctx, std::shared_ptr<Connection> connection, CallOptions options = {});
  HostedResource(const HostedResource&) = delete;
  HostedResource& operator=(const HostedResource&) = delete;
  /// Waits for the requests in hand.
  ~HostedResource();

  const std::shared_ptr<Connection>& connection() const { return connection_; }
  /// Makes its controller, and returns the answer to `controller.create`.
  Value create(const Value& export_name);
  /// `method` is one of `controller.*`.
  Value call(std::string_view method, Map params = {});
  Value invoke(const Value& inputs, std::string_view method = "controller.invoke");
  /// Once its frames have unwound: the host may begin nothing new for it.
  void close();
  /// The host forgets it, and can make no more use of it.
  void leave() { connection_->remove(number_); }

  // For the connection.

  /// Counts those who are using it for the host.
  io::WaitGroup& uses() { return uses_; }
  /// True for a request that calls other resources, or opens a zone in which to.
  bool is_dispatch(std::string_view method, const Value& params) const;
  /// Throws ERR_CONTEXT_MISSING if a request that is within no call may have lost the context of one.
  void require_context(std::string_view method, const Value& params) const;
  /// `failures` is null unless the request is within a call.
  Value answer(std::string_view method, const Value& params, const std::shared_ptr<Failures>& failures);
  void hear(std::string_view method, const Value& params);
  /// Starts work that belongs to no call. Throws ERR_EFFECT_SCOPE_CLOSED once it is closed.
  void run_inbound(std::function<void()> work);
  void release_holds();

 private:
  Value use_ref(std::string_view method, const Value& params);
  Value perform(const Value& chain, const std::shared_ptr<Failures>& failures);
  void dispose(const Value& performed);
  void open_zone(const Value& params, const std::shared_ptr<Failures>& failures);
  Value find_zones(std::string_view method, const Value& params);
  void detach(const Value& body);
  Values& values() { return connection_->values(); }

  ResourceContext& ctx_;
  std::shared_ptr<Connection> connection_;
  CallOptions options_;
  LentConfig config_;
  io::WaitGroup uses_;

  std::mutex mutex_;  // guards the next four
  bool is_closed_ = false;
  std::int64_t last_performed_ = 0;
  std::unordered_map<std::int64_t, Dispose> performed_;
  std::unordered_map<std::int64_t, Inverse> holds_;

  /// Last, since the connection may use the rest from then on.
  std::int64_t number_;
};

}  // namespace ebb::kernel::hosts
