// A host's chain, as one of ours. The host keeps the bodies and the inverses; the frames, and so every rule
// of their order, stay with the resource's EffectScope.
#pragma once

#include <memory>

#include "ebb/controller.hpp"
#include "kernel/hosts/connection.hpp"

namespace ebb::kernel::hosts {

class HostsChain : public std::enable_shared_from_this<HostsChain> {
 public:
  /// `described` has `chain` and `reasons`. `failures` are those of the request that performs it, if one
  /// does.
  HostsChain(std::shared_ptr<Connection> connection, Value described,
             std::shared_ptr<Failures> failures = {});
  HostsChain(const HostsChain&) = delete;
  HostsChain& operator=(const HostsChain&) = delete;
  ~HostsChain();

  /// It keeps this alive.
  Chain on(ResourceContext& ctx);
  bool has_given_an_inverse() const { return has_given_an_inverse_; }

 private:
  Done<> run_step(Steps& steps, const Logger& log);
  Value call(std::string_view method);
  Inverse inverse_numbered(const Value& number);

  std::shared_ptr<Connection> connection_;
  Value described_;
  std::shared_ptr<Failures> failures_;
  bool has_given_an_inverse_ = false;
};

}  // namespace ebb::kernel::hosts
