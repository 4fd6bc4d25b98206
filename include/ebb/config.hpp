// A resource's fields, as its controller reads them.
//
// A controller reads its Config once, in its constructor, and keeps what it makes of it: values, Refs,
// Formulas and StepLists. Those are immutable, any thread may use them, and they last as long as the
// resource.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ebb/context.hpp"
#include "ebb/error.hpp"
#include "ebb/value.hpp"

namespace ebb {

class Controller;

namespace manifest {
struct Node;
}
namespace kernel {
class Instance;
struct Lexical;
class Passage;
class Part;
class Block;
struct Declared;
}  // namespace kernel

/// Another resource. Calls go through the kernel, which applies the target's contract.
///
/// What needs the target itself throws ERR_LOCAL_REF_PENDING until that has been initialised. Let it
/// propagate from a constructor or init(): the kernel tries again when the target is ready.
class Ref {
 public:
  Ref() = default;
  explicit Ref(kernel::Instance& target) : target_{&target} {}
  explicit operator bool() const { return target_ != nullptr; }
  bool operator==(const Ref& other) const { return target_ == other.target_; }

  /// On the current InvokeContext, or on the one given.
  Value invoke(const Value& inputs) const;
  Value invoke(const Value& inputs, const InvokeContext& context) const;
  void run() const;
  Value provide() const;

  const std::string& name() const;
  const ResourceHandle& handle() const;
  /// What CEL sees as `resources.NAME`.
  Value snapshot() const;

  /// The target's controller, or the one that its template mounts, if that is a T. Otherwise null.
  template <class T>
  T* as_if() const {
    return dynamic_cast<T*>(&controller());
  }
  /// The same, but throws ERR_RESOURCE_KIND_MISMATCH.
  template <class T>
  T& as() const {
    if (T* wanted = as_if<T>()) return *wanted;
    throw_mismatch();
  }

 private:
  friend class kernel::Instance;
  friend class kernel::Passage;
  Controller& controller() const;
  [[noreturn]] void throw_mismatch() const;

  kernel::Instance* target_ = nullptr;
  std::shared_ptr<const kernel::Passage> passage_;  // null unless its calls open a zone
};

/// The names that a field's expressions see beside `variables`, `secrets`, `ports`, `module` and `resources`.
using Names = std::vector<std::string>;
/// Their values for one call, in the same order. A null pointer leaves its name undefined.
using Arguments = std::span<const Value* const>;

/// A field with expressions anywhere inside it, compiled: `formula(request, result)`.
class Formula {
 public:
  /// An absent field. It gives null.
  Formula() = default;
  explicit Formula(std::shared_ptr<const kernel::Part> root) : root_{std::move(root)} {}
  explicit operator bool() const { return root_ != nullptr; }

  Value evaluate(Arguments arguments) const;
  template <std::same_as<Value>... Values>
  Value operator()(const Values&... values) const {
    return evaluate(std::array<const Value*, sizeof...(Values)>{&values...});
  }

  /// As a guard: true if the field is absent, or gives anything but false, null, zero or empty text.
  bool permits(Arguments arguments) const;
  template <std::same_as<Value>... Values>
  bool permits(const Values&... values) const {
    return permits(std::array<const Value*, sizeof...(Values)>{&values...});
  }

  /// False if no expression can see `name` or, if given, its `member`. So the caller need not compute it.
  bool reads(std::string_view name, std::string_view member = {}) const;

 private:
  std::shared_ptr<const kernel::Part> root_;
};

/// A list of steps, compiled: `steps(inputs)` runs them and returns what CEL sees as `steps`.
class StepList {
 public:
  StepList() = default;
  explicit StepList(std::shared_ptr<const kernel::Block> block) : block_{std::move(block)} {}

  Value run(Arguments arguments) const;
  template <std::same_as<Value>... Values>
  Value operator()(const Values&... values) const {
    return run(std::array<const Value*, sizeof...(Values)>{&values...});
  }

 private:
  std::shared_ptr<const kernel::Block> block_;
};

/// One place in a resource's fields. It may be absent, and so is everything inside it then.
/// The fields have passed their schema, with its defaults filled in.
class Config {
 public:
  Config() = default;
  Config(const manifest::Node& node, const kernel::Lexical& lexical);

  explicit operator bool() const { return present_; }
  Config operator[](std::string_view key) const;
  /// The items of a list or the members of a map, in order.
  std::vector<Config> items() const;
  /// Its name in the map that holds it.
  const std::string& key() const { return key_; }
  bool is_list() const;
  bool is_map() const;
  bool is_ref() const;

  /// With its expressions evaluated now. Null if absent.
  Value value() const;
  // These give `fallback` for an absent or null field, and throw invalid() for one of another type.
  std::string text(std::string_view fallback = {}) const;
  std::int64_t integer(std::int64_t fallback = 0) const;
  double number(double fallback = 0) const;
  bool flag(bool fallback = false) const;
  /// From text such as `250ms`, or a number of milliseconds.
  std::chrono::milliseconds duration(std::chrono::milliseconds fallback = {}) const;

  /// Of a `!ref` or an inline resource. Empty if absent.
  Ref ref() const;
  /// The self-contained JSON Schema that is written or named here. Null if absent.
  Value schema() const;
  Formula formula(const Names& names) const;
  /// The steps also see `steps` and `error`.
  StepList steps(const Names& names) const;

  /// ERR_INVALID_VALUE, with this place's position and path before `problem`.
  Error invalid(std::string_view problem) const;

 private:
  friend struct kernel::Declared;
  Config computed(Value value, std::string key) const;
  bool is_computed() const { return present_ && !lexical_; }
  template <class Result, class Convert>
  Result convert(Result fallback, Convert to_type) const;

  const manifest::Node* node_ = nullptr;  // here or, for an absent or computed place, the nearest one above
  const kernel::Lexical* lexical_ = nullptr;  // null once the place is a computed value
  Value value_;
  std::string key_;
  bool present_ = false;

  friend class kernel::Passage;
  std::shared_ptr<const kernel::Passage> passage_;  // null unless calls from here or below open a zone
};

}  // namespace ebb
