#include "modules/effect/ledger_resource.hpp"

#include "kernel/host.hpp"
#include "ledger/meters.hpp"
#include "ledger/operator/lost_handlers.hpp"
#include "ledger/settings.hpp"
#include "ledger/stores/open.hpp"
#include "ledger/worker/run_sweep.hpp"
#include "ledger/worker/worker.hpp"
#include "value/text.hpp"

namespace ebb::modules::effect {
namespace {

constexpr ledger::WorkerLimits kWorkerLimits{.concurrency = 256, .slow = 1792};

ledger::Settings settings_of(const kernel::Host& host) {
  return [&host](const char* name) { return std::string{trim(host.environment(name).value_or(""))}; };
}

std::string location_of_ledger(const kernel::Host& host) {
  for (const char* name : {kLedgerInstead, "EBB_LEDGER"}) {
    if (std::string location = settings_of(host)(name); !location.empty()) return location;
  }
  return ledger::default_location(host.graph().root->directory);
}

void tell_of_longer_history(const ledger::Core& core) {
  if (core.history() == core.options().history) return;
  core.log().info("scopes are kept for longer than EBB_HISTORY, since an idempotency key may name them",
                  {{"seconds", std::chrono::ceil<std::chrono::seconds>(core.history().value()).count()}});
}

/// Runs a chore beside the application. Its inverse cancels the token, and waits for the chore to end.
auto start_chore(std::function<void(const CancellationToken&)> chore) {
  const auto ending = std::make_shared<CancellationSource>();
  const auto task =
      std::make_shared<io::Task>(io::spawn([chore = std::move(chore), ending] { chore(ending->token()); }));
  return Done{[ending, task] {
    ending->cancel();
    task->join();
  }};
}

}  // namespace

std::optional<ledger::Millis> read_history(const kernel::Host& host) {
  return ledger::read_history(settings_of(host));
}

Chain LedgerResource::init(ResourceContext& ctx) {
  const kernel::Host& host = kernel::Host::of(ctx);
  const auto open = [this, &ctx, &host] {
    try {
      ledger::Options options = ledger::read_options(settings_of(host));
      options.name_space = host.environment(kNamespaceInstead).value_or(host.graph().root->name);
      options.shutdown = out_of_grace_.token();
      options.log = ctx.log();
      core_ = std::make_unique<ledger::Core>(
          ledger::open_store(location_of_ledger(host), {.upgrade = host.options().start}),
          std::move(options));
    } catch (const Error& error) {
      throw Error{error.code(), error.message(), {.data = Map{{"final", true}}}};
    }
  };
  return ctx
      .effect("open the ledger",
              [this, open, &ctx] {
                io::run_blocking(open);
                return Done{[this, &ctx] { close(kernel::Host::of(ctx)); }};
              })
      .effect("end rollbacks with the grace period", [this, &host] {
        auto on_stop = std::make_shared<CancellationCallback>(host.options().stop, [this, &host] {
          out_of_grace_.cancel_after(host.options().grace, "The grace period is over");
        });
        return Done{[on_stop]() mutable { on_stop.reset(); }};
      });
}

// All else has unwound, so a rollback that is still in hand has been abandoned. It stops after its undo in
// flight, and the next process finishes it.
void LedgerResource::close(kernel::Host& host) {
  out_of_grace_.cancel("The grace period is over");
  // Work that goes on even so keeps the ledger open until this controller is destroyed.
  if (host.let_abandoned_work_end()) io::run_blocking([this] { core_.reset(); });
}

Chain LedgerResource::run(ResourceContext& ctx) {
  return ctx
      .effect("run the worker",
              [this, &ctx] {
                auto worker = std::make_shared<ledger::Worker>(*core_, kWorkerLimits);
                ledger::warn_of_missing_handlers(*core_);
                tell_of_longer_history(*core_);
                worker->start();
                return Done{[worker, &ctx]() mutable {
                  // An application that ends by itself may be too brief for its worker ever to finish
                  // anything.
                  if (!kernel::Host::of(ctx).options().stop.is_cancelled()) worker->finish(ctx.grace());
                  worker.reset();
                }};
              })
      .effect("compare open runs with the journals",
              [this, &ctx] {
                return start_chore([this, &ctx](const CancellationToken& ending) {
                  ledger::keep_sweeping_runs(*core_, ending, kernel::Host::of(ctx).options().stop);
                });
              })
      .effect("count what wants attention", [this] {
        return start_chore(
            [this](const CancellationToken& ending) { ledger::watch_attention(*core_, ending); });
      });
}

}  // namespace ebb::modules::effect
