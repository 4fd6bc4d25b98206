// The error codes that a call to a resource can end with.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "check/structure/resource_walk.hpp"

namespace ebb::check {

using CodeList = std::vector<std::string>;

/// The codes that an entry of a `catches` list is for. None, if its `when` is absent or tests anything else.
CodeList codes_matched_by(const manifest::Node& entry);

struct ThrownCode {
  /// The `throw` step, or the entry in a kind's `throws.codes`.
  manifest::Position origin;
  /// The schema of its `data`. May be null.
  const manifest::Node* data = nullptr;
  /// False for a code that is declared with `x-ebb-optional: true`, or that only passes through a kind that
  /// does not declare it: a `catches` list may name such a code, but need not.
  bool must_be_caught = true;
  /// If only a separate run ends with it, so that no caller ever sees it: the slot that holds that run.
  const manifest::Node* separate_run = nullptr;
};

struct Throws {
  std::map<std::string, ThrownCode, std::less<>> codes;
  /// Some code is computed.
  bool is_unbounded = false;
  /// It calls something, which can always fail with INTERNAL_ERROR.
  bool makes_calls = false;

  void add(const Throws& other);
};

/// Works out each resource's answer once.
class ThrowsIndex {
 public:
  ThrowsIndex();
  ThrowsIndex(const ThrowsIndex&) = delete;
  ThrowsIndex& operator=(const ThrowsIndex&) = delete;

  const Throws& of(const manifest::Resource& resource);

 private:
  Throws of_resource(const manifest::Resource& resource);
  /// `caught` is what the enclosing `catch` may rethrow. It is null outside one.
  Throws of_steps(const manifest::Node* steps, const Throws* caught);
  Throws of_step(const manifest::Node& step, const Throws* caught);
  Throws of_try(const manifest::Node& step, const Throws* caught);

  ResourceWalk walk_;
  std::unordered_map<const manifest::Resource*, Throws> known_;
};

}  // namespace ebb::check
