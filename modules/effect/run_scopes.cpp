#include "modules/effect/run_scopes.hpp"

#include <fmt/format.h>

#include "ebb/work.hpp"
#include "kernel/host.hpp"
#include "kernel/journal.hpp"
#include "ledger/calls/passive_run.hpp"
#include "modules/effect/ledger_resource.hpp"

namespace ebb::modules::effect {
namespace {

constexpr std::string_view kRefMember = "effects";

/// Nobody may be left to read the error, as when a client has gone. A boundary answers for what is inside it.
void warn_of_changes_left(const Logger& log, const ledger::Position& position) {
  if (ledger::nearest_boundary(position) || ledger::effects_standing(position).empty()) return;
  const std::string id = ledger::ref_of(position).id;
  log.warn(fmt::format("a run did not finish, and its changes are not undone; see `ebb effects show {}`", id),
           {{"scope", id}});
}

Error with_ref_in_data(const Error& error, const Value& ref) {
  Map data = error.data().is_map() ? error.data().as_map() : Map{};
  if (!error.data().is_map() && !error.data().is_null()) data.set("details", error.data());
  data.set(kRefMember, ref);
  return {error.code(),
          error.message(),
          {.data = data, .cause = error.cause(), .in_doubt = error.in_doubt(), .place = error.place()}};
}

Value with_ref_in_result(const Value& result, const Value& ref, const ResourceContext& ctx) {
  Map members = result.as_map();
  if (members.contains(kRefMember)) {
    throw Error{"ERR_OUTPUT_INVALID",
                fmt::format("the result of '{}' has a member `effects`, where the ref of its scope belongs; "
                            "rename that step or output",
                            ctx.name())};
  }
  members.set(kRefMember, ref);
  return members;
}

/// Its `outputType` is then that of the mapped result, which the controller never sees.
bool maps_its_result(const manifest::Kind& kind) {
  return kind.result || (kind.parent && maps_its_result(*kind.parent));
}

}  // namespace

LastingScope::LastingScope(ledger::Core* core, const ResourceContext& ctx) : log_{ctx.log()} {
  if (!core) return;
  run_ = std::make_unique<ledger::LastingRun>(*core, ctx.name());
  ref_ = to_value(ledger::ref_of(run_->position()));
}

LastingScope::~LastingScope() { end_in_failure(); }

Map LastingScope::with_ref(Map fields) const {
  if (!ref_.is_null()) fields.set(kRefMember, ref_);
  return fields;
}

Value LastingScope::enter(const std::function<Value()>& body) {
  return run_ ? run_->enter([&](const ledger::Position&) { return body(); }) : body();
}

void LastingScope::end() {
  if (const std::unique_ptr<ledger::LastingRun> run = std::move(run_)) run->close();
}

void LastingScope::end_in_failure() {
  if (const std::unique_ptr<ledger::LastingRun> run = std::move(run_))
    warn_of_changes_left(log_, run->position());
}

Value RunScopes::run(const std::function<Value()>& body) const {
  ledger::Core* core = find_ledger();
  if (!core) return body();
  return ledger::run_passively(*core, ctx_.name(), [&](const ledger::Position& position) {
    const Value ref = to_value(ledger::ref_of(position));
    try {
      const Value result = with_ref_in_result(body(), ref, ctx_);
      // The result is checked inside, so that a failure of that has the ref too.
      return maps_its_result(*kernel::declaration_of(ctx_).kind) ? result : ctx_.check_output(result);
    } catch (...) {
      const Error error = Error::from(std::current_exception());
      const bool is_parking = position.run && position.run->is_suspension(std::current_exception());
      // An action answers for what is inside its change, and knows each error there by its identity.
      if (is_parking || !may_be_handled(error) || InvokeContext::current().inside_change()) throw;
      warn_of_changes_left(ctx_.log(), position);
      throw with_ref_in_data(error, ref);
    }
  });
}

std::unique_ptr<LastingScope> RunScopes::begin_lasting() const {
  const ledger::Position* around = ledger::Position::of(InvokeContext::current());
  if (kernel::JournalPlace::current() || (around && around->run)) {
    throw Error{"ERR_DURABLE_UNJOURNALABLE_VALUE",
                fmt::format("'{}' makes its calls as its stream is read, which a durable run cannot replay",
                            ctx_.name())};
  }
  return std::make_unique<LastingScope>(find_ledger(), ctx_);
}

// Not before the first call: a library's resources are created before the application's own imports are.
ledger::Core* RunScopes::find_ledger() const {
  std::call_once(ledger_sought_, [&] {
    const Ref resource = kernel::Host::of(ctx_).builtin_resource("effect", "ledger");
    if (resource) ledger_ = &resource.as<LedgerResource>().core();
  });
  return ledger_;
}

std::int64_t count_receipts() {
  const ledger::Position* position = ledger::Position::of(InvokeContext::current());
  return position ? ledger::count_receipts(*position) : 0;
}

std::vector<std::string> effects_standing_since(std::int64_t receipts) {
  const ledger::Position* position = ledger::Position::of(InvokeContext::current());
  return position ? ledger::effects_standing(*position, receipts) : std::vector<std::string>{};
}

void require_known_outcomes_since(std::int64_t receipts) {
  if (const ledger::Position* position = ledger::Position::of(InvokeContext::current()))
    ledger::require_known_outcomes(*position, receipts);
}

}  // namespace ebb::modules::effect
