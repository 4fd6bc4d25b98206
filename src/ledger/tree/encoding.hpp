// The stored form of records, as docs/ledger-format.md lists it. It reads every format, and writes the
// latest.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ledger/rules/records.hpp"
#include "ledger/stores/store.hpp"
#include "value/encoding.hpp"

namespace ebb::ledger {

struct ScopeRecord {
  ScopeIdentity identity;
  ScopeProgress progress{};
};

struct ReceiptRecord {
  ReceiptIdentity identity;
  ReceiptProgress progress{};
};

/// The record of a News.
struct LateOutcome {
  /// It tells a repeated post from other news.
  std::int64_t id = 0;
  std::string receipt{};
  Attempt attempt{};
};

// Each of these is one item of an entry's list. It replaces the earlier one with its name.
void encode(ValueEncoder& out, const ScopeRecord& record);
void encode(ValueEncoder& out, const ReceiptRecord& record);
/// For a receipt that an earlier entry has whole.
void encode_progress(ValueEncoder& out, const ReceiptRecord& record);

std::string encode(const LateOutcome& news);

struct Records {
  std::vector<ScopeRecord> scopes;
  std::vector<ReceiptRecord> receipts;
  /// Of receipts that only earlier entries have whole. Their identity is just a name.
  std::vector<ReceiptRecord> progress;
};

// These throw an Error for anything of another shape.
/// The latest of each name, in no order.
Records decode_records(std::span<const Entry> log);
LateOutcome decode_late_outcome(std::string_view stored);

}  // namespace ebb::ledger
