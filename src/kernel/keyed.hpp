// A trigger hands its handler a key, such as a request's Idempotency-Key or a message's id, and the handler
// runs once for each key. docs/keys.md says what a repeat gets.
//
// In the trigger's module.yaml, an annotation on the slot lets `ebb check` refuse what KeyedRef would:
//
//   handler:
//     x-telo-ref: { kind: Telo.Executable, use: trigger.inbound }
//     x-ebb-hands-key: true
//
// In place of `true` it may name a field beside the slot. Then a key is handed only if that field is written,
// and is not false. A kind whose controller is a KeyedController says so at the root of its schema, and names
// the field that a resource which is handed a key must leave out:
//
//   x-ebb-takes-key: { insteadOf: key }
//
// A kind that extends it takes a key too, and so does a template whose `invoke` leads to one.
#pragma once

#include <string_view>

#include "ebb/controller.hpp"

namespace ebb::kernel {

struct HandedKey {
  /// Not empty, and not stored as it is. All the triggers of one handler share its keys, so put into it
  /// whatever keeps them apart, such as the caller.
  std::string_view key;
  /// What the inputs were made from. A boundary then compares that, so a repeat outlasts a change of the
  /// mapping.
  const Value* source = nullptr;
  /// Thrown instead of running anew, for a trigger that only asks whether an earlier call was kept.
  const Error* instead_of_running = nullptr;
};

class KeyedController {
 public:
  /// As Controller::invoke(). A repeat with other inputs throws EFFECT_KEY_MISMATCH.
  virtual Value invoke_with_key(ResourceContext& ctx, const HandedKey& key, const Value& inputs) = 0;

 protected:
  ~KeyedController() = default;
};

class KeyedRef {
 public:
  KeyedRef() = default;
  /// Throws ERR_INVALID_VALUE, with what to write, if `slot` is absent or its handler cannot take a key.
  /// The handler need not be initialised yet.
  explicit KeyedRef(const Config& slot);
  explicit operator bool() const { return static_cast<bool>(handler_); }

  /// As Ref::invoke().
  Value invoke(const HandedKey& key, const Value& inputs) const;

 private:
  Ref handler_;
};

}  // namespace ebb::kernel
