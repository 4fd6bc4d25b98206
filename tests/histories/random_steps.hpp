// Random steps for a JournalFolder, and random edits of them.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace ebb::modules::durable_local {

struct RandomStep {
  std::string name;
  /// Its other fields, with `@` where each of `blocks` goes.
  std::string form;
  std::vector<std::vector<RandomStep>> blocks;
};
using RandomBlock = std::vector<RandomStep>;

class RandomSteps {
 public:
  explicit RandomSteps(std::uint32_t seed) : random_{seed} {}

  RandomBlock block(int depth);
  /// Adds, removes, renames, moves, replaces or reshapes one step, at any depth.
  RandomBlock edit(RandomBlock steps);

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  std::string new_name() { return "s" + std::to_string(++names_); }
  RandomStep step(int depth);

  std::mt19937 random_;
  int names_ = 0;
};

std::string to_yaml(const RandomBlock& steps);

}  // namespace ebb::modules::durable_local
