#include "modules/ai/providers.hpp"

#include "context/reporting.hpp"
#include "context/secrets.hpp"
#include "ebb/work.hpp"
#include "kernel/failure.hpp"

namespace ebb::modules::ai {

Value as_read(const std::function<Value()>& ask) {
  const InvokeContext& caller = InvokeContext::current();
  try {
    const ContextScope reading{caller.inside_change() ? caller.with_inside_change(false) : caller};
    return ask();
  } catch (const Error& error) {
    if (!may_be_handled(error) || !(error.in_doubt() || caller.inside_change())) throw;
    throw_unsent({error.code(), error.message(), {.data = error.data(), .place = error.place()}});
  }
}

Map error_part(const Error& error) {
  Map fields{{"message", redact_secrets(error.message())}, {"code", kernel::visible_code(error)}};
  if (!error.data().is_null()) fields.set("data", censored(error.data()));
  return Map{{"type", "error"}, {"error", std::move(fields)}};
}

}  // namespace ebb::modules::ai
