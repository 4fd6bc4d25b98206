#include "kernel/hosts/chains.hpp"

#include "value/text.hpp"

namespace ebb::kernel::hosts {

HostsChain::HostsChain(std::shared_ptr<Connection> connection, Value described,
                       std::shared_ptr<Failures> failures)
    : connection_{std::move(connection)}, described_{std::move(described)}, failures_{std::move(failures)} {
  if (!described_["chain"].is_int() || !described_["reasons"].is_list())
    throw Error{kProtocolBroken, "a chain needs a number as `chain`, and a list of `reasons`"};
}

HostsChain::~HostsChain() { connection_->release("chain", described_["chain"]); }

Chain HostsChain::on(ResourceContext& ctx) {
  const auto step = [self = shared_from_this(), &ctx](Steps& steps) {
    return self->run_step(steps, ctx.log());
  };
  Chain chain;
  for (const Value& reason : described_["reasons"].as_list())
    chain =
        chain.empty() ? ctx.effect(to_text(reason), step) : std::move(chain).effect(to_text(reason), step);
  return chain;
}

Done<> HostsChain::run_step(Steps& steps, const Logger& log) {
  for (;;) {
    const Value progress = call("chain.next");
    Inverse inverse = inverse_numbered(progress["inverse"]);
    if (progress["yielded"] != true) return Done{std::move(inverse)};
    try {
      steps.yield(std::move(inverse));
    } catch (...) {
      try {
        call("chain.stop");
      } catch (const Error& error) {
        log.error("a step failed as it was being stopped", error);
      }
      throw;
    }
  }
}

Value HostsChain::call(std::string_view method) {
  return connection_->call(method, {{"chain", described_["chain"]}},
                           {.must_end = true, .failures = failures_});
}

Inverse HostsChain::inverse_numbered(const Value& number) {
  if (number.is_null()) return {};
  has_given_an_inverse_ = true;
  return [connection = connection_, number] {
    connection->call("inverse.run", {{"inverse", number}}, {.must_end = true});
  };
}

}  // namespace ebb::kernel::hosts
