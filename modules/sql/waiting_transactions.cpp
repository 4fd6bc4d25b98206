#include "modules/sql/waiting_transactions.hpp"

#include <fmt/format.h>

#include "context/sending.hpp"
#include "io/fiber.hpp"

namespace ebb::modules::sql {
namespace {

struct Listings {
  std::mutex mutex;
  std::map<const ZoneEntry*, std::weak_ptr<const Transaction>> by_zone;
};

/// Of all connections, since two of them may lead to one database.
Listings& listings() {
  static Listings all;
  return all;
}

}  // namespace

TransactionListing::TransactionListing(const ZoneEntry& zone, const std::shared_ptr<Transaction>& transaction)
    : zone_{&zone} {
  const std::lock_guard lock{listings().mutex};
  listings().by_zone.emplace(zone_, transaction);
}

TransactionListing::~TransactionListing() {
  const std::lock_guard lock{listings().mutex};
  listings().by_zone.erase(zone_);
}

std::shared_ptr<const Transaction> TransactionListing::find(const ZoneEntry* zone) {
  const std::lock_guard lock{listings().mutex};
  const auto found = listings().by_zone.find(zone);
  return found == listings().by_zone.end() ? nullptr : found->second.lock();
}

std::vector<const ZoneEntry*> zones_of_waiting_callers() {
  std::vector<const ZoneEntry*> zones;
  for (const Sending* sending = InvokeContext::current().sending().get(); sending;
       sending = sending->caller.sending().get()) {
    for (const ZoneEntry* zone : sending->caller.zones()) zones.push_back(zone);
  }
  return zones;
}

Error deadlock_with(const ZoneEntry& zone) {
  return {kZoneViolated,
          fmt::format("An undo needs what the transaction '{}' holds on the connection '{}', but that "
                      "transaction is waiting for the undo. Roll back outside the transaction.",
                      zone.provider.name(), zone.key.name()),
          {.data = Map{{"transaction", zone.provider.name()}, {"connection", zone.key.name()}}}};
}

void DeadlockWatch::around(const std::function<void()>& call) const {
  const CancellationSource over;
  const ZoneEntry* culprit = nullptr;
  io::Task watching = io::spawn([&] {
    while (!culprit && !io::wait_for_cancellation(over.token(), io::after(period_)))
      culprit = look_(over.token());
  });
  std::exception_ptr failure;
  try {
    call();
  } catch (...) {
    failure = std::current_exception();
  }
  over.cancel();
  watching.join();
  if (!failure) return;
  if (culprit && !Error::from(failure).in_doubt()) throw deadlock_with(*culprit);
  std::rethrow_exception(failure);
}

}  // namespace ebb::modules::sql
