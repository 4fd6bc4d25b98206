// What a schedule does at a tick: its `when`, `inputs` and `invoke`.
#pragma once

#include "ebb/controller.hpp"
#include "modules/scheduler/timetable.hpp"

namespace ebb::modules::scheduler {

/// A failure is logged, and never thrown.
class Job {
 public:
  explicit Job(ResourceContext& ctx);

  bool is_wanted(TickTime tick) const;
  /// On the current context, which must be a root one. False if its cancellation cut the body short.
  bool run(TickTime tick) const;

 private:
  const Logger& log_;
  Ref body_;
  Formula inputs_;
  Formula gate_;
};

}  // namespace ebb::modules::scheduler
