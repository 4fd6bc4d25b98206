#include "ledger/owner/pacer.hpp"

#include <algorithm>

#include "ledger/rules/next.hpp"
#include "ledger/tree/ids.hpp"

namespace ebb::ledger {
namespace {

// Together they stay under 50 in any second, with room for calls that bunch on their way.
constexpr double kPermitsASecond = 32;
constexpr double kBurst = 5;

constexpr double kMostEarned = 2048;
/// After that, the partner may be in trouble again.
constexpr Millis kEarnedPermitsLast{1000};

}  // namespace

std::size_t Pacer::permits(const std::string& handler) {
  const std::lock_guard lock{mutex_};
  return static_cast<std::size_t>(std::max(filled_bucket(handler).permits, 0.0));
}

void Pacer::take(const std::string& handler, std::size_t count) {
  const std::lock_guard lock{mutex_};
  filled_bucket(handler).permits -= static_cast<double>(count);
}

bool Pacer::try_take(const std::string& handler) {
  const std::lock_guard lock{mutex_};
  Bucket& bucket = filled_bucket(handler);
  if (bucket.permits < 1) return false;
  bucket.permits -= 1;
  return true;
}

void Pacer::note_progress(const std::string& handler) {
  const std::lock_guard lock{mutex_};
  Bucket& bucket = filled_bucket(handler);
  bucket.permits = std::min(bucket.permits + 2, kMostEarned);
  bucket.last_progress = bucket.filled;
}

void Pacer::note_failure(const std::string& handler) {
  const std::lock_guard lock{mutex_};
  Bucket& bucket = filled_bucket(handler);
  if (bucket.permits > kBurst) bucket.permits = std::max(bucket.permits / 2, kBurst);
}

bool Pacer::hangs(const std::string& handler) {
  const std::lock_guard lock{mutex_};
  return filled_bucket(handler).hangs;
}

void Pacer::note_try(const std::string& handler, bool has_hung) {
  const std::lock_guard lock{mutex_};
  filled_bucket(handler).hangs = has_hung;
}

Pacer::Bucket& Pacer::filled_bucket(const std::string& handler) {
  const Millis now = environment_.uptime();
  Bucket& bucket = buckets_.try_emplace(handler, Bucket{kBurst, now}).first->second;
  const double trickled = kPermitsASecond * std::chrono::duration<double>{now - bucket.filled}.count();
  const bool keeps_earnings = bucket.permits > kBurst && now - bucket.last_progress < kEarnedPermitsLast;
  if (!keeps_earnings) bucket.permits = std::min(bucket.permits + trickled, kBurst);
  bucket.filled = now;
  return bucket;
}

void Permits::reserve(std::vector<const Receipt*> due, Time now) {
  std::erase_if(due, [&](const Receipt* receipt) { return !is_ready_to_retry(*receipt, now); });
  std::ranges::sort(due, {}, [](const Receipt* receipt) { return receipt->progress().backoff->tries; });
  for (const Receipt* receipt : due) {
    if (!reserved_.contains(receipt) && take_for(*receipt)) reserved_.insert(receipt);
  }
}

bool Permits::is_ready_to_retry(const Receipt& receipt, Time now) const {
  const ReceiptProgress& progress = receipt.progress();
  return progress.backoff && ready_at(progress, now) <= now && (admits_hung_ || !progress.backoff->hung);
}

bool Permits::take_for(const Receipt& receipt) {
  const std::string handler = handler_key(receipt.identity());
  if (handler != prepaid_) return pacer_.try_take(handler);
  prepaid_.clear();
  return true;
}

bool Permits::admit_retry(const Receipt& receipt, Time now) {
  return is_ready_to_retry(receipt, now) && (reserved_.erase(&receipt) > 0 || take_for(receipt));
}

void Permits::note_retry(const Receipt& receipt, std::size_t requests) {
  const std::string handler = handler_key(receipt.identity());
  if (!receipt.progress().backoff) return pacer_.note_progress(handler);
  pacer_.note_failure(handler);
  if (requests > 1) pacer_.take(handler, requests - 1);
}

}  // namespace ebb::ledger
