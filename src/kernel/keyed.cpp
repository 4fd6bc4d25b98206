#include "kernel/keyed.hpp"

#include "kernel/instance.hpp"
#include "kernel/passage.hpp"
#include "manifest/handed_keys.hpp"

namespace ebb::kernel {

KeyedRef::KeyedRef(const Config& slot) : handler_{slot.ref()} {
  if (!handler_) throw slot.invalid("a key needs a handler to take it: name a boundary or a workflow here");
  if (const auto refusal = manifest::why_key_is_refused(Instance::of(handler_).declaration()))
    throw slot.invalid(*refusal);
}

Value KeyedRef::invoke(const HandedKey& key, const Value& inputs) const {
  return Passage::through(Passage::of(handler_),
                          [&] { return Instance::of(handler_).invoke(inputs, {.key = &key}); });
}

}  // namespace ebb::kernel
