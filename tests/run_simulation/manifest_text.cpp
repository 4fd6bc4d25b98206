#include "tests/run_simulation/manifest_text.hpp"

#include <fmt/format.h>

namespace ebb::simulation::runs {
namespace {

constexpr std::string_view kHead = R"(kind: Telo.Application
metadata: {{ name: {application} }}
imports: {{ Durable: "ebb:durable", Local: "ebb:durable-local", Files: "ebb:durable-journal-file",
  Run: "ebb:run", Effect: "ebb:effect", Test: "ebb:test-probe" }}
---
kind: Test.Probe
metadata: {{ name: probe }}
---
kind: Files.Journal
metadata: {{ name: journal }}
directory: unused
---
kind: Local.Workflow
metadata: {{ name: {workflow} }}
journal: !ref journal
steps: [{steps}]
)";

constexpr std::string_view kAction = R"(---
kind: Effect.Action
metadata: {{ name: {0} }}
id: {0}
execute: {{ invoke: !ref probe }}
recover: {{ invoke: !ref probe }}
)";

// In these, `at` is an expression that gives a place.

std::string list_text(const Steps& steps, std::string_view at);

std::string probe_text(const Step& step, std::string_view at, std::string_view what,
                       std::string_view detail = "0") {
  return fmt::format(
      R"({{ name: {0}_{1}, invoke: !ref probe, inputs: {{ at: !cel "{2}", what: {1}, detail: !cel "{3}" }} }})",
      step.name, what, at, detail);
}

std::string call_text(std::string_view name, std::string_view target, std::string_view at,
                      std::string_view more = {}) {
  return fmt::format(R"({{ name: {}, invoke: {}, inputs: {{ at: !cel "{}" }}{} }})", name, target, at, more);
}

std::string timeout_text(const Step& step, std::string_view unit) {
  return step.length == Millis::zero() ? "" : fmt::format(", timeout: {}{}", step.length.count(), unit);
}

std::string await_text(const Step& step, std::string_view at) {
  const std::string name = step.name + "_event";
  const std::string wait =
      fmt::format("{{ kind: Durable.Await, token: !cel inputs.at{} }}", timeout_text(step, "ms"));
  return fmt::format("{{ name: {}, try: [{}, {}], catch: [{}] }}", step.name, call_text(name, wait, at),
                     probe_text(step, at, "heard", fmt::format("steps.{}.result", name)),
                     probe_text(step, at, "missed", "error.code"));
}

std::string sleep_text(const Step& step, std::string_view at) {
  const std::string sleep = fmt::format("{{ kind: Durable.Sleep, for: {}ms }}", step.length.count());
  return fmt::format("{}, {}, {}", probe_text(step, at, "dozed"), call_text(step.name, sleep, at),
                     probe_text(step, at, "woke"));
}

std::string guard_text(const Step& step, std::string_view at) {
  const std::string handler =
      step.catches ? fmt::format(", catch: [{}]", probe_text(step, at, "caught")) : "";
  return fmt::format("{{ name: {}, try: [{}, {}]{}, finally: [{}] }}", step.name,
                     probe_text(step, at, "entered"), list_text(step.steps, at), handler,
                     probe_text(step, at, "left"));
}

std::string body_text(const Step& step, std::string_view at, std::string_view fields,
                      std::string_view inner_at) {
  const std::string body = fmt::format("{{ {}, steps: [{}] }}", fields, list_text(step.steps, inner_at));
  return call_text(step.name, body, at, timeout_text(step, ""));
}

std::string step_text(const Step& step, std::string_view at) {
  switch (step.kind) {
    case Step::Kind::Action:
      return call_text(step.name, fmt::format("!ref {}", step.action), at);
    case Step::Kind::Check:
      return probe_text(step, at, "checked");
    case Step::Kind::Await:
      return await_text(step, at);
    case Step::Kind::Sleep:
      return sleep_text(step, at);
    case Step::Kind::Guard:
      return guard_text(step, at);
    case Step::Kind::Boundary:
      return body_text(step, at, "kind: Effect.Boundary", "inputs.at");
    case Step::Kind::FanOut:
      return body_text(step, at, "kind: Run.Iteration, collection: [0, 1], concurrency: 2",
                       "inputs.at + '/' + string(index)");
    case Step::Kind::Loop:
      break;
  }
  return body_text(step, at, fmt::format("kind: Run.Loop, maxIterations: {}", step.repeats),
                   "inputs.at + '/' + string(iteration)");
}

std::string list_text(const Steps& steps, std::string_view at) {
  std::vector<std::string> texts;
  for (const Step& step : steps) texts.push_back(step_text(step, fmt::format("{} + '/{}'", at, step.name)));
  return fmt::to_string(fmt::join(texts, ",\n  "));
}

}  // namespace

std::string manifest_text(const Plan& plan) {
  std::string text =
      fmt::format(kHead, fmt::arg("application", kApplication), fmt::arg("workflow", plan.workflow),
                  fmt::arg("steps", list_text(plan.steps, "inputs.at")));
  for (const std::string_view action : kActions) {
    if (action != plan.gone_action) text += fmt::format(kAction, action);
  }
  return text;
}

}  // namespace ebb::simulation::runs
