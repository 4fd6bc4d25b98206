// The `catches` of a Loop, an Iteration or a Projection.
#pragma once

#include <vector>

#include "ebb/controller.hpp"
#include "ebb/work.hpp"
#include "kernel/failure.hpp"
#include "kernel/journal.hpp"

namespace ebb::modules::run {

class Catches {
 public:
  explicit Catches(const ResourceContext& ctx) : owner_{ctx.name()} {
    const Names names{"inputs", "error"};
    for (const Config& entry : ctx.config()["catches"].items()) {
      entries_.push_back({entry["when"].formula(names), entry["value"].formula(names)});
    }
  }

  /// What `work` returns or, if it throws, the value of the first entry that applies.
  template <class Work>
  Value around(const Value& inputs, const Work& work) const {
    if (entries_.empty()) return work();
    try {
      return work();
    } catch (...) {
      const Error failure = Error::from(std::current_exception());
      if (!may_be_handled(failure)) throw;
      kernel::throw_if_run_is_halted();
      Map fields = kernel::describe_failure(failure);
      fields.set("step", owner_);
      const Value error = std::move(fields);
      for (const auto& [when, value] : entries_) {
        if (when.permits(inputs, error)) return value(inputs, error);
      }
      throw;
    }
  }

 private:
  struct Entry {
    Formula when;
    Formula value;
  };
  Value owner_;
  std::vector<Entry> entries_;
};

}  // namespace ebb::modules::run
