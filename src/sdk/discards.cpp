#include "sdk/discards.hpp"

namespace ebb::sdk {
namespace {

constexpr std::chrono::milliseconds kTimeToGather{20};

}  // namespace

void Discards::add(std::int64_t id) {
  const std::lock_guard lock{mutex_};
  if (ids_.empty()) has_ids_.set();
  ids_.push_back(id);
}

void Discards::keep_sending(rpc::Peer& peer, const CancellationToken& ending) {
  for (;;) {
    has_ids_.wait(ending);
    io::sleep_for(kTimeToGather, ending);
    const std::lock_guard lock{mutex_};
    has_ids_.reset();
    peer.notify(method_, Map{{parameter_, std::exchange(ids_, {})}});
  }
}

}  // namespace ebb::sdk
