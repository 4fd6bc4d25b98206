// The hosts of one application. Each starts when a resource first needs it, as a lifecycle effect of the
// application. Any thread may use it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "ebb/chain.hpp"
#include "ebb/log.hpp"
#include "io/loop_group.hpp"
#include "kernel/hosts/process.hpp"

namespace ebb::kernel::hosts {

class Connection;

class Pool {
 public:
  /// Call it on a fiber.
  explicit Pool(Surroundings surroundings) : surroundings_{std::move(surroundings)} {}

  /// The host of `subject`, which is a file or a language. It starts one if there is none that is usable.
  std::shared_ptr<Connection> host_of(const std::string& subject, const Logger& log,
                                      const std::function<Launch(const io::Environment&)>& launch);
  /// Stops them all, and starts no more.
  void stop();

 private:
  Surroundings surroundings_;
  io::LoopGroup& loops_ = io::LoopGroup::current();
  EffectScope effects_{"the application"};
  io::Mutex mutex_;
  /// The latest of a subject is the last. Those before it are retired or dead.
  std::multimap<std::string, Performed<std::shared_ptr<Connection>>> started_;
};

}  // namespace ebb::kernel::hosts
