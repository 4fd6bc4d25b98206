#include <atomic>

#include "ebb/zone.hpp"

namespace ebb {
namespace {
const std::string& nobody_text() {
  static const std::string empty;
  return empty;
}
}  // namespace

// One Identity exists for each id, so comparing pointers compares ids.
struct ResourceHandle::Identity {
  std::string id;
  std::string kind;
  std::string name;
};

ResourceHandle ResourceHandle::mint(std::string kind, std::string name) {
  static std::atomic<std::uint64_t> minted{0};
  auto id = "r" + std::to_string(minted.fetch_add(1, std::memory_order_relaxed) + 1);
  ResourceHandle handle;
  handle.identity_ =
      std::make_shared<const Identity>(Identity{std::move(id), std::move(kind), std::move(name)});
  return handle;
}

const std::string& ResourceHandle::id() const { return identity_ ? identity_->id : nobody_text(); }
const std::string& ResourceHandle::kind() const { return identity_ ? identity_->kind : nobody_text(); }
const std::string& ResourceHandle::name() const { return identity_ ? identity_->name : nobody_text(); }

}  // namespace ebb
