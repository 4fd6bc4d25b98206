// A resource's config as its host gets it. References, steps and the fields that are evaluated for each call
// stay here, and cross as numbers.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "ebb/config.hpp"
#include "kernel/hosts/values.hpp"

namespace ebb::kernel::hosts {

class LentConfig {
 public:
  /// Before the host knows the resource. Any thread may call the rest.
  Value lend(const Config& config, Values& values);

  /// These throw ERR_HOST_PROTOCOL for a number that was not lent.
  const Ref& ref(const Value& number) const;
  bool is_steps(const Value& number) const;
  Value evaluate(const Value& number, const Map& names);

 private:
  using Compiled = std::function<Value(Arguments)>;

  struct Field {
    Config config;
    /// For each list of names that the host has given.
    std::map<Names, Compiled> compiled{};
  };

  Compiled compiled_for(Field& field, const Names& names);

  std::vector<Ref> refs_;
  std::vector<Field> fields_;
  std::mutex compiled_mutex_;
};

}  // namespace ebb::kernel::hosts
