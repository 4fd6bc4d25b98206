#include "ebb/work.hpp"

#include "context/reporting.hpp"
#include "io/fiber.hpp"
#include "io/sync.hpp"
#include "kernel/failure.hpp"

namespace ebb {

void sleep_for(std::chrono::milliseconds delay) {
  io::sleep_for(delay, InvokeContext::current().cancellation());
}

void run_blocking(const std::function<void()>& call) { io::run_blocking(call); }

struct Mutex::State : io::Mutex {};

Mutex::Mutex() : state_{std::make_unique<State>()} {}
Mutex::~Mutex() = default;

void Mutex::lock() {
  if (!state_->try_lock()) state_->lock(InvokeContext::current().cancellation());
}

void Mutex::unlock() { state_->unlock(); }

void attempt_change(const std::function<void()>& change) {
  const InvokeContext& context = InvokeContext::current();
  if (context.cancellation().is_cancelled()) {
    throw_unsent({std::string{kCancelledCode}, context.cancellation().reason()});
  }
  require_right_to_send(context);
  try {
    change();
  } catch (const NothingChangedError&) {
    report_failure(std::current_exception(), Mark::None);
    throw;
  } catch (...) {
    report_failure(std::current_exception(), Mark::InDoubt);
    throw;
  }
  report_answer(Mark::Applied);
}

bool may_be_handled(const Error& error) {
  return !kernel::is_suspension(error) && !kernel::is_interruption(error);
}

}  // namespace ebb
