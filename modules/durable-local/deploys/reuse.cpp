#include "modules/durable-local/deploys/reuse.hpp"

#include <fmt/core.h>

#include "modules/durable-local/journal/records.hpp"
#include "value/text.hpp"

namespace ebb::modules::durable_local {
namespace {

Value item_of(const Value& list, const Value& place) {
  return list.is_list() && place.is_number() ? list.as_list()[place.as_int()] : Value{};
}

/// Later steps read these. Any other decision only chose the way that the run has gone.
bool is_data(std::string_view label) { return label == "value" || label == "throw" || label == "collection"; }

}  // namespace

Reuse::Reuse(const Prints& fingerprints) : bodies_{fingerprints["bodies"]} {
  if (fingerprints.differ_in("inputs"))
    differs("it has begun, but the manifest has changed the workflow's `inputs`");
}

Prints Reuse::workflow() const { return body_at({0, 0}); }

Prints Reuse::body_at(const Prints& place) const {
  return {item_of(bodies_.own, place.own), item_of(bodies_.today, place.today)};
}

void Reuse::decision(const Prints& holder, std::string_view label, const Recorded& recorded,
                     const std::string& path) {
  if (!holder.differ_in(label)) return;
  const Value entry = decode_from_journal(recorded.bytes);
  if (entry["withheld"] == true) {
    differs(fmt::format(
        "it must compute the `{}` of {} again for a secret in it, but the manifest has changed that", label,
        path));
  } else if (is_data(label) && entry["error"].is_null()) {
    differs(fmt::format("it has recorded the `{}` of {}, but the manifest has changed that", label, path));
  }
}

void Reuse::inputs_in_hand(const Prints& step, const std::string& path) {
  call_in_hand(body_at(step["callee"]), path);
  if (step.differ_in("inputs"))
    differs(fmt::format("it has reached {}, but the manifest has changed its `inputs`", path));
}

void Reuse::call_in_hand(const Prints& callee, const std::string& path) {
  if (callee.own.is_null()) {
    unknown(path);
  } else if (callee.differ_in("chain")) {
    differs(fmt::format("it is calling {} at {}, but the manifest calls {} there",
                        to_text(callee.own["chain"]), path, to_text(callee.today["chain"])));
  } else if (callee.differ_in("contracts")) {
    differs(fmt::format(
        "it has reached {}, but the manifest has changed the `inputType` or `outputType` of what that calls",
        path));
  } else if (callee.differ_in("mappings")) {
    differs(fmt::format(
        "it has reached {}, but the manifest has changed the `inputs` of the kind that it calls", path));
  }
}

void Reuse::finished_call(const Prints& step, const Recorded* inputs, const std::string& path) {
  const Prints callee = body_at(step["callee"]);
  if (callee.own.is_null()) return unknown(path);
  if (callee.differ_in("deep")) {
    differs(fmt::format("it has passed {}, but the manifest has changed the steps inside that", path));
  } else if (callee.differ_in("ending")) {
    differs(fmt::format("it has passed {}, but the manifest has changed what makes its result", path));
  } else if (callee.today["computes"] == true && step.differ_in("inputs")) {
    differs(fmt::format("it has passed {}, but the manifest has changed the `inputs` that make its result",
                        path));
  } else if (inputs) {
    decision(step, "inputs", *inputs, path);
  }
}

void Reuse::results_of_steps(const Prints& body, const std::string& path) {
  if (body.differ_in("deep"))
    differs(fmt::format("it has results of the steps inside {}, but the manifest has changed those", path));
}

void Reuse::unknown(const std::string& path) {
  if (!bodies_.own.is_null())
    differs(
        fmt::format("the manifest has changed, and only running {} would tell whether it still fits", path));
}

void Reuse::differs(std::string sentence) {
  if (!difference_) difference_ = std::move(sentence);
}

}  // namespace ebb::modules::durable_local
