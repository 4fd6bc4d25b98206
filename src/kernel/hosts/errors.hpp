// Errors as they cross to and from a host.
//
// Ebb knows an error by its identity: a deferral, a durable wait and a driver's evidence all do. So when a
// host passes on an error that Ebb gave it, Ebb throws the very exception again.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "ebb/error.hpp"
#include "kernel/hosts/script_text.hpp"
#include "rpc/peer.hpp"

namespace ebb::kernel::hosts {

inline constexpr const char* kHostDied = "ERR_HOST_DIED";
inline constexpr const char* kProtocolBroken = "ERR_HOST_PROTOCOL";

/// What the requests within one call have thrown, and those within the calls that they made. Any thread may
/// use it.
class Failures {
 public:
  void add_request(std::int64_t id, const std::exception_ptr& error);
  /// Null unless it is one of the latest.
  std::exception_ptr of_request(std::int64_t id) const;
  void add_call(std::int64_t id, const std::exception_ptr& error);
  /// Null unless `error` is that of a call.
  Value call_that_threw(const std::exception_ptr& error) const;
  /// Throws the signal by which a durable run parks, if a request has ended in that.
  void throw_if_parked() const;

 private:
  mutable std::mutex mutex_;
  std::exception_ptr parking_;
  std::map<std::int64_t, std::exception_ptr> requests_;
  std::map<std::int64_t, std::exception_ptr> calls_;
};

/// What is needed to convert the errors of one call. Either pointer may be null.
struct ErrorSetting {
  /// Adds or removes the tags of an error's `data`.
  std::function<Value(const Value&)> convert;
  const Failures* failures;
  const ScriptText* script = nullptr;
};

std::exception_ptr error_from(const rpc::Fault& fault, const ErrorSetting& setting);
rpc::Fault fault_from(const std::exception_ptr& error, const ErrorSetting& setting);

}  // namespace ebb::kernel::hosts
