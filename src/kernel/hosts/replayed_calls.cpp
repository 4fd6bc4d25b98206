#include "kernel/hosts/replayed_calls.hpp"

#include "cel/functions/digest.hpp"
#include "context/secrets.hpp"
#include "kernel/host.hpp"
#include "kernel/hosts/values.hpp"
#include "kernel/journal.hpp"
#include "value/text.hpp"

namespace ebb::kernel::hosts {
namespace {

constexpr std::size_t kDigestBytes = 12;

/// Such as a request or a statement, which a replay simply makes again.
bool calls_nothing(const manifest::Resource& resource) {
  bool calls = !resource.kind->module->is_builtin() || resource.kind->body;
  resource.config->for_each([&](const manifest::Node& node) {
    const manifest::Uses& uses = node.reference.uses;
    calls |= node.field->is_step_list || (node.is_reference() && !uses.dependency && !uses.schema);
  });
  return !calls;
}

bool is_recording() {
  const JournalPlace* place = JournalPlace::current();
  return place && !place->collapsed;
}

void require_same(const Value& callee, const Value& inputs) {
  // Censored, so that the journal holds nothing of a secret, and a new one makes no difference.
  const std::string text = to_json(List{callee, censored(Values::write_plain(inputs))});
  Value digest = encode_hex(cel::digest("sha256", text).substr(0, kDigestBytes));
  if (pin_durably("~call", [&] { return digest; }).value == digest) return;
  throw Error{"ERR_DURABLE_CALLS_DIFFER",
              "a controller is being replayed, and makes another call than it made here before: inside a "
              "durable run it must make the same calls, with the same inputs, in the same order"};
}

}  // namespace

void require_same_call(const Ref& target, const Value& inputs) {
  if (is_recording() && !calls_nothing(declaration_of(target))) require_same(target.name(), inputs);
}

void require_same_steps(const Value& field, const Value& names) {
  if (is_recording()) require_same(field, names);
}

}  // namespace ebb::kernel::hosts
