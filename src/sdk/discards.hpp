// Tells the program what it need keep no longer.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include "io/sync.hpp"
#include "rpc/peer.hpp"

namespace ebb::sdk {

/// Ids of one kind, which go out in batches. Any thread may add to it.
class Discards {
 public:
  /// The notification, and its one parameter.
  Discards(const char* method, const char* parameter) : method_{method}, parameter_{parameter} {}

  void add(std::int64_t id);
  /// Until it is cancelled, which it throws.
  void keep_sending(rpc::Peer& peer, const CancellationToken& ending);

 private:
  const char* method_;
  const char* parameter_;
  std::mutex mutex_;
  List ids_;
  io::Event has_ids_;
};

/// Something that the program keeps for as long as this lives.
class Kept {
 public:
  Kept(std::shared_ptr<Discards> discards, std::int64_t id) : discards_{std::move(discards)}, id_{id} {}
  Kept(const Kept&) = delete;
  Kept& operator=(const Kept&) = delete;
  ~Kept() { discards_->add(id_); }

  std::int64_t id() const { return id_; }

 private:
  std::shared_ptr<Discards> discards_;
  std::int64_t id_;
};

}  // namespace ebb::sdk
