#include "tests/histories/random_steps.hpp"

#include <algorithm>
#include <array>

namespace ebb::modules::durable_local {
namespace {

constexpr auto kPlainForms = std::to_array<std::string_view>({
    "invoke: !ref ok",
    "invoke: !ref ok",
    "invoke: !ref other",
    "invoke: !ref ok, when: true",
    "invoke: !ref ok, when: false",
    "invoke: !ref flaky",
    "invoke: !ref flaky, retry: { attempts: 2, initialDelay: 0 }",
    "invoke: !ref wait",
    "invoke: !ref wait",
    "invoke: { kind: Durable.Value, value: 1 }",
    "value: 1",
    "value: 1",
    "value: !cel '1 / variables.divisor'",
    "throw: { code: THROWN }",
});

// A resource's steps end with one that no edit touches. There a replay notices what was left over, which at
// the end of the call it would drop.
constexpr auto kNestingForms = std::to_array<std::string_view>({
    "if: true, then: [@], else: [@]",
    "if: false, then: [@], elseif: [{ if: true, then: [@] }]",
    "if: false, then: [@], else: [@]",
    "switch: x, cases: { x: [@] }, default: [@]",
    "switch: x, cases: { z: [@] }, default: [@]",
    R"(while: !cel "steps.?turn.?result.orValue(0) < 2", do: [@ { name: turn, value: !cel "steps.?turn.?result.orValue(0) + 1" }])",
    "try: [@], catch: [@]",
    "try: [@], catch: [@], when: true",
    "try: [@], finally: [@]",
    "try: [@], catch: [@], finally: [@]",
    "invoke: { kind: Run.Sequence, steps: [@ { name: last, value: 1 }] }",
    "invoke: { kind: Run.Sequence, steps: [@ { name: last, value: 1 }] }, retry: { attempts: 1, "
    "initialDelay: 0 }",
    "invoke: { kind: Run.Loop, maxIterations: 2, steps: [@ { name: last, value: 1 }] }",
    "invoke: { kind: Run.Loop, condition: !cel 'iteration < 2', steps: [@ { name: last, value: 1 }] }",
    "invoke: { kind: Run.Iteration, collection: [1, 2], steps: [@ { name: last, value: 1 }] }",
    "invoke: { kind: Run.Iteration, collection: [1], catches: [{ value: 1 }], steps: [@ { name: last, value: "
    "1 }] }",
    "invoke: { kind: Durable.Idempotent, reason: none, steps: [@ { name: last, value: 1 }] }",
});

void add_blocks(RandomBlock& block, std::vector<RandomBlock*>& blocks) {
  blocks.push_back(&block);
  for (RandomStep& step : block) {
    for (RandomBlock& inner : step.blocks) add_blocks(inner, blocks);
  }
}

}  // namespace

RandomBlock RandomSteps::block(int depth) {
  RandomBlock steps(1 + below(3));
  std::ranges::generate(steps, [&] { return step(depth); });
  return steps;
}

RandomStep RandomSteps::step(int depth) {
  const bool nests = depth > 0 && below(3) > 0;
  const std::string_view form =
      nests ? kNestingForms[below(kNestingForms.size())] : kPlainForms[below(kPlainForms.size())];
  RandomStep made{new_name(), std::string{form}};
  made.blocks.resize(std::ranges::count(form, '@'));
  std::ranges::generate(made.blocks, [&] { return block(depth - 1); });
  return made;
}

RandomBlock RandomSteps::edit(RandomBlock steps) {
  enum class Edit : std::uint8_t { Add, Remove, Rename, Move, Replace, Reshape, Count };
  std::vector<RandomBlock*> blocks;
  add_blocks(steps, blocks);
  RandomBlock& edited = *blocks[below(blocks.size())];
  const auto chosen = edited.begin() + static_cast<std::ptrdiff_t>(below(edited.size()));
  RandomStep fresh = step(1);
  switch (static_cast<Edit>(below(static_cast<std::size_t>(Edit::Count)))) {
    case Edit::Add:
      edited.insert(chosen, fresh);
      break;
    case Edit::Remove:
      edited.erase(chosen);
      break;
    case Edit::Rename:
      chosen->name = fresh.name;
      break;
    case Edit::Move:
      std::rotate(chosen, chosen + 1, edited.end());
      break;
    case Edit::Replace:
      *chosen = {chosen->name, fresh.form, fresh.blocks};
      break;
    default:
      chosen->form = fresh.form;
      chosen->blocks.resize(fresh.blocks.size());
  }
  return steps;
}

std::string to_yaml(const RandomBlock& steps) {
  std::string yaml;
  for (const RandomStep& step : steps) {
    std::string fields = step.form;
    for (const RandomBlock& block : step.blocks) fields.replace(fields.find('@'), 1, to_yaml(block));
    yaml += "{ name: " + step.name + ", " + fields + " }, ";
  }
  return yaml;
}

}  // namespace ebb::modules::durable_local
