#include "kernel/hosts/connection.hpp"

#include <fmt/core.h>

#include "io/child.hpp"
#include "kernel/hosts/hosted_resource.hpp"
#include "value/text.hpp"

namespace ebb::kernel::hosts {
namespace {

constexpr std::chrono::seconds kTimeToStart{60};
constexpr std::chrono::seconds kTimeToAnswerPing{5};

/// Starting it again would only repeat whatever its file does when it is loaded.
std::exception_ptr as_final(const std::string& host, const Error& error) {
  return std::make_exception_ptr(Error{"ERR_HOST_NOT_STARTED",
                                       fmt::format("{} could not start: {}", host, error.message()),
                                       {.data = Map{{"final", true}}, .place = error.place()}});
}

}  // namespace

Connection::Connection(Launch launch, Surroundings surroundings, io::LoopGroup& loops, Logger log)
    : launch_{std::move(launch)},
      surroundings_{std::move(surroundings)},
      loops_{loops},
      log_{std::move(log)} {}

void Connection::start() {
  loops_.spawn(io::loop_index(), [self = shared_from_this()] { self->supervise(); }).detach();
}

void Connection::stop() {
  is_stopped_ = true;
  ending_.cancel();
  ended_.wait();
}

void Connection::supervise() {
  try {
    auto [ours, theirs] = io::make_socket_pair();
    peer_.open(std::move(ours));
    process_.emplace(launch_, surroundings_, std::move(theirs), [this] { ending_.cancel(); });
  } catch (...) {
    failure_to_start_ = as_final(launch_.name, Error::from(std::current_exception()));
    ending_.cancel();
  }
  if (process_) serve();
  clear_up();
}

void Connection::serve() {
  io::Task reader = io::spawn([this] {
    const std::string fault = peer_.serve([this](rpc::Request request) { route(std::move(request)); });
    if (!fault.empty()) kill("was killed, because it sent a message that Ebb cannot read: " + fault);
    ending_.cancel();
  });
  try {
    greet();
    started_.set();
    watch_pulse();
  } catch (const Error& error) {
    if (!ending_.token().is_cancelled()) failure_to_start_ = as_final(launch_.name, error);
    ending_.cancel();
  }

  std::unique_lock lock{mutex_};
  const bool is_killed = !cause_of_end_.empty();
  lock.unlock();
  if (is_killed) process_->kill();
  peer_.hang_up();
  const io::Exit exit = process_->end();
  reader.join();
  lock.lock();
  if (cause_of_end_.empty()) cause_of_end_ = is_stopped_ ? "has been stopped" : exit.describe();
}

void Connection::greet() {
  Map params{{"protocol", rpc::kProtocolVersion}};
  if (!launch_.file.empty()) params.set("file", launch_.file);
  rpc::Peer::Call greeting{peer_, "initialize", params};
  if (!greeting.is_answered_by(io::after(kTimeToStart), ending_.token())) {
    throw Error{kProtocolBroken,
                fmt::format("it did not answer `initialize` within {} s", kTimeToStart.count())};
  }
  const Value version = outcome_of(greeting.id(), greeting.wait(), {})["protocol"];
  if (version != rpc::kProtocolVersion) {
    throw Error{kProtocolBroken, fmt::format("it speaks version {} of the protocol, and Ebb speaks {}",
                                             to_text(version), rpc::kProtocolVersion)};
  }
}

// It ends by being cancelled. A host that computes for ever would hold up every call, and the shutdown too.
void Connection::watch_pulse() {
  for (;;) {
    suspected_.wait(ending_.token());
    suspected_.reset();
    rpc::Peer::Call ping{peer_, "ping", Map{}};
    if (!ping.is_answered_by(io::after(kTimeToAnswerPing), ending_.token())) {
      kill(fmt::format("was killed, because it answered nothing for {} s after a call was cancelled",
                       kTimeToAnswerPing.count()));
    }
  }
}

void Connection::clear_up() {
  if (!started_.is_set() && !failure_to_start_) {
    failure_to_start_ = as_final(launch_.name, Error{kHostDied, "it " + cause_of_end_});
  } else if (!failure_to_start_ && !is_stopped_) {
    log_.log(is_retired_ ? LogLevel::Warn : LogLevel::Error, death(false).message());
  }
  peer_.close();
  started_.set();
  gone_.set();
  cancel_requests();
  values_.take_back_streams();
  loose_requests_.wait();
  {
    const std::lock_guard lock{mutex_};
    for (const auto& [number, resource] : resources_) resource->release_holds();
  }
  ended_.set();
}

void Connection::kill(std::string cause) {
  if (const std::lock_guard lock{mutex_}; cause_of_end_.empty()) cause_of_end_ = std::move(cause);
  ending_.cancel();
}

void Connection::kill_if_idle() {
  {
    const std::lock_guard lock{mutex_};
    if (uses_ > 0 || !cause_of_end_.empty()) return;
    cause_of_end_ = "was killed, to stop a script that went on after it was cancelled";
  }
  ending_.cancel();
}

Error Connection::death(bool in_doubt) const {
  const std::lock_guard lock{mutex_};
  return {kHostDied,
          fmt::format("{} {}{}", launch_.name, cause_of_end_, in_doubt ? ", with this call in hand" : ""),
          {.in_doubt = in_doubt}};
}

void Connection::release(std::string_view thing, const Value& number) {
  peer_.notify("release", Map{{thing, number}});
}

std::int64_t Connection::add(HostedResource& resource) {
  const std::lock_guard lock{mutex_};
  resources_.emplace(++last_resource_, &resource);
  return last_resource_;
}

void Connection::remove(std::int64_t resource) {
  const std::lock_guard lock{mutex_};
  if (resources_.erase(resource) > 0) release("resource", resource);
}

}  // namespace ebb::kernel::hosts
