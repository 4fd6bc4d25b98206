// A workflow's steps as data, so that a run can finish on them under a later manifest.
#pragma once

#include <memory>
#include <string>

#include "ebb/controller.hpp"
#include "manifest/graph.hpp"

namespace ebb::kernel {
class LiveExcerpt;
}

namespace ebb::modules::durable_local {

struct KeptSteps {
  /// A short hash of the other two.
  std::string id;
  /// The workflow's `steps` and `outputs` with what they reach, unevaluated: see manifest/excerpt.hpp.
  Value data;
  /// See fingerprint.hpp.
  Value fingerprint;
};

/// `workflow` is a Local.Workflow. Call it once the application is initialised.
KeptSteps keep_steps(ResourceContext& workflow);

/// Kept steps that can be run again. They call today's resources, so destroy it before those are unwound.
class RevivedSteps {
 public:
  /// `workflow` is today's. Throws ERR_DURABLE_STEPS_UNAVAILABLE, whose message is the reason for an
  /// operator, or the current cancellation. It calls nothing, and leaves nothing behind when it throws.
  RevivedSteps(ResourceContext& workflow, const Value& data);
  /// Unwinds what it made.
  ~RevivedSteps();

  /// Has `steps` and `outputs`. All that is compiled from it must go before this does.
  const Config& config() const;
  /// The old workflow, with its references resolved. One that `is_only_named` has today's config.
  const manifest::Resource& declaration() const;

 private:
  std::unique_ptr<kernel::LiveExcerpt> excerpt_;
};

}  // namespace ebb::modules::durable_local
