#include "sdk/session.hpp"

#include <cstdlib>

#include <fmt/format.h>
#include <sys/socket.h>

#include "ledger/meters.hpp"
#include "ledger/settings.hpp"
#include "ledger/stores/open.hpp"
#include "sdk/errors.hpp"
#include "sdk/params.hpp"
#include "value/text.hpp"

namespace ebb::sdk {
namespace {

// Each request in hand has one, and Linux gives a process stacks for about 32,000.
constexpr std::size_t kMostFibersForNewWork = 20'000;
constexpr std::size_t kMostFibers = 25'000;

pid_t process_at_other_end(const io::Descriptor& socket) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  io::check_system_call(getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &credentials, &size), "getsockopt");
  return credentials.pid;
}

/// What the program gave, or else the environment. The parameter `lease` stands for EBB_LEASE, and so on.
std::string setting_in(const Params& params, const char* variable) {
  const std::string name = to_lower_ascii(std::string_view{variable}.substr(std::size("EBB_") - 1));
  const Value& given = params[name];
  if (given.is_null()) {
    const char* text = std::getenv(variable);
    return std::string{trim(text ? text : "")};
  }
  const bool is_length = name == "lease" || name == "retention" || name == "history";
  if (is_length)
    return given == Value{false} ? "false" : fmt::format("{}ms", params.length(name, {}).count());
  if (name == "capacity") return std::to_string(params.count(name, 0));
  if (params.text(name).empty()) throw InvalidParams{fmt::format("`{}` must not be empty", name)};
  return params.text(name);
}

Logger logger_for(const Params& params) {
  const std::string level = params.choice("logLevel", {"trace", "debug", "info", "warn", "error", "fatal"});
  return Logger::from_config(Map{{"level", level.empty() ? "warn" : level}});
}

}  // namespace

Session::Session(io::Descriptor socket, ServeMetrics serve_metrics)
    : program_id_{process_at_other_end(socket)},
      serve_metrics_{std::move(serve_metrics)},
      peer_{std::move(socket)},
      unusable_{std::make_exception_ptr(InvalidParams{"the first request must be `initialize`"})} {}

Session::~Session() {
  watching_attention_ = {};
  requests_.reset();
  io::run_blocking([this] { core_.reset(); });
}

void Session::serve() {
  peer_.serve([this](rpc::Request request) {
    const Value id = request.id;
    try {
      take(std::move(request));
    } catch (...) {
      peer_.fail(id, fault_of(std::current_exception()));
    }
  });
  program_.mark_gone();
  ending_.cancel("The program has ended");
  if (requests_) leave();
}

void Session::take(rpc::Request request) {
  const std::string_view name = request.method.as_string();
  if (name == "initialize") {
    const std::string identity = initialize(request.params);
    return peer_.answer(request.id, Map{{"protocol", rpc::kProtocolVersion}, {"identity", identity}});
  }
  if (!requests_) std::rethrow_exception(unusable_);
  vigil_->note_sign_of_life();
  if (const Requests::Method method = Requests::method(name)) return begin(method, std::move(request));

  // These take no fiber, so that they are never refused for want of one, and come before later requests.
  if (name == "lease.check") return peer_.answer(request.id, requests_->check_lease(request.params));
  if (name == "effect.define") {
    requests_->effects().define(request.params);
  } else if (name == "news") {
    requests_->take_news(request.params);
  } else if (name == "cancel") {
    const auto found = signals_.find(to_json(Params{request.params, {"id"}}["id"]));
    if (found != signals_.end()) found->second.cancel();
  } else {
    return peer_.fail(request.id, {rpc::kMethodNotFound, fmt::format("there is no method `{}`", name),
                                   Map{{"code", "EFFECT_INVALID"}}});
  }
  peer_.answer(request.id, nullptr);
}

std::string Session::initialize(const Value& given) {
  if (core_) throw InvalidParams{"the ledger is initialised already"};
  try {
    if (given["protocol"] != rpc::kProtocolVersion) {
      throw InvalidParams{
          fmt::format("the SDK speaks protocol {}, and this ebb speaks {}; use the ebb that came with it",
                      to_json(given["protocol"]), rpc::kProtocolVersion)};
    }
    return open_ledger({given,
                        {"protocol", "identity", "ledger", "namespace", "lease", "retention", "history",
                         "capacity", "metrics", "logLevel"}});
  } catch (...) {
    unusable_ = std::current_exception();
    throw;
  }
}

std::string Session::open_ledger(const Params& params) {
  const ledger::Settings settings = [&](const char* variable) { return setting_in(params, variable); };
  Logger::set_global(logger_for(params));
  ledger::Options options = ledger::read_options(settings);
  if (params.has("namespace")) options.name_space = params.text("namespace");
  options.shutdown = ending_.token();
  const std::string location = settings("EBB_LEDGER");
  const std::string metrics = settings("EBB_METRICS");
  const std::string expected = params.text("identity");
  std::string identity;
  io::run_blocking([&] {
    if (!metrics.empty()) serve_metrics_(metrics);
    std::shared_ptr<ledger::Store> store = ledger::open_store(
        location.empty() ? ledger::default_location(".") : location, {.create = expected.empty()});
    identity = store->identity();
    if (!expected.empty() && identity != expected) {
      throw Error{
          ledger::kStoreMissing,
          fmt::format("The ledger '{}' is not the one that this program has been using. Bring that one "
                      "back, or restart the program.",
                      store->name())};
    }
    core_ = std::make_unique<ledger::Core>(std::move(store), std::move(options));
  });
  if (!metrics.empty())
    watching_attention_ = io::spawn([this] { ledger::watch_attention(*core_, ending_.token()); });
  vigil_.emplace(peer_, program_id_, core_->options().lease);
  core_->lease().depend_on([this] { vigil_->require_program(); });
  requests_.emplace(program_, *core_);
  return identity;
}

void Session::begin(Requests::Method method, rpc::Request request) {
  Requests::InHand in_hand{std::move(request)};
  const Value& name = in_hand.request.method;
  const Value& within = in_hand.request.params["within"];
  if (!within.is_null() && !within.is_int()) throw InvalidParams{"`within` must be the id of a callback"};
  if (const InvokeContext* context = within.is_null() ? &InvokeContext::root() : program_.context_of(within))
    in_hand.context = *context;

  // No limit may refuse an undo, so the others wait for a fiber. But not one that a fiber is waiting for.
  const bool may_be_refused = name == "effect.run" || name == "effect.queue" || name == "scope.run" ||
                              (in_hand.context && in_hand.context->sending());
  if (may_be_refused && fibers_ >= kMostFibersForNewWork) {
    program_.read(in_hand.request.params);  // so that its local values are released
    throw EffectError{"EFFECT_OVERLOADED",
                      fmt::format("{} calls are under way already; make fewer at once", fibers_)};
  }
  if (name == "scope.rollback") in_hand.signal = signals_[to_json(in_hand.request.id)].token();
  Job job{method, std::move(in_hand)};
  if (fibers_ >= kMostFibers) return waiting_.push_back(std::move(job));
  io::spawn([this, job = std::move(job)] { work_from(job); }).detach();
  ++fibers_;
}

void Session::work_from(const Job& first) {
  answer(first);
  while (!waiting_.empty()) {
    const Job next = std::move(waiting_.front());
    waiting_.pop_front();
    answer(next);
  }
  --fibers_;
}

void Session::answer(const Job& job) {
  const auto& [method, in_hand] = job;
  const Program::Serving serving{program_, in_hand.request};
  const ContextScope inside{in_hand.context.value_or(InvokeContext::root())};
  try {
    peer_.answer(in_hand.request.id, (*requests_.*method)(in_hand));
  } catch (...) {
    peer_.fail(in_hand.request.id, fault_of(std::current_exception()));
  }
  if (in_hand.signal.can_be_cancelled()) signals_.erase(to_json(in_hand.request.id));
}

/// As after a kill, but the last answers are saved, and nobody has to wait for the lease.
void Session::leave() {
  vigil_->mark_gone();
  try {
    io::yield();  // for the fibers that those answers have woken
    io::run_blocking([this] { core_->leave(); });
  } catch (const Error& error) {
    core_->log().warn("the ledger cannot be left in order; its work passes on when the lease ends", error);
  }
}

}  // namespace ebb::sdk
