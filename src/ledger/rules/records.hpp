// The records in a tree's log. Each replaces the earlier one with its name.
//
// A record is stored as a list of its members in the order declared here, after a RecordTag.
// A Moment, an Attempt, an AuditLine and an ErrorSummary are lists too; an absent member is null; a
// time counts milliseconds from the epoch. New members go at the end.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ebb/effects.hpp"
#include "ledger/stores/head.hpp"
#include "value/encoding.hpp"

namespace ebb::ledger {

enum class RecordTag : std::uint8_t {
  Scope = 0,
  Receipt = 1,
  /// A receipt's name, and its members from `execution` on. The others never change.
  Progress = 2
};

/// When something happened. `step` counts events within the tree, so it orders them whatever the clocks said.
struct Moment {
  Time at{};
  std::int64_t step = 0;
};

/// An execution, or one try at undoing it.
struct Attempt {
  /// Zero for the execution; recoveries count from 1.
  std::int64_t number = 0;
  Outcome outcome = Outcome::Running;
  Moment started{};
  std::optional<Moment> ended{};
  /// Who sent it last.
  std::string owner{};
  /// How often an intent to send it was stored, and how often it is known to have been sent.
  std::int64_t rounds = 0;
  std::int64_t sends = 0;
  /// When a send last ended in doubt or lost its owner. It stays set once the doubt is settled.
  std::optional<Time> doubted_at{};
  std::optional<ErrorSummary> error{};
};

struct AuditLine {
  Moment moment;
  /// "rollback", "recover", "reconcile", "dismiss", "verify", "resend", "late_news" or "owner_lost".
  std::string action;
  /// The owner that recorded it.
  std::string owner;
  /// What was decided: an outcome's name, or empty.
  std::string outcome{};
  std::string reason{};
};

struct ScopeRecord {
  /// Empty for the outermost scope, whose `parent` means nothing.
  std::string name;
  std::string parent{};
  /// What its author calls it.
  std::string label{};
  ScopeKind kind = ScopeKind::Required;
  ScopeStatus status = ScopeStatus::Open;
  Moment opened{};
  /// When its body ended. The step is its place on its parent's stack.
  std::optional<Moment> exited{};
  std::optional<Moment> rollback_started{};
  std::optional<Moment> rollback_ended{};
  /// A passive scope whose owner was lost before its body ended.
  bool interrupted = false;
  std::vector<AuditLine> audit{};
  // Only the outermost scope uses these two.
  std::int64_t news_read = 0;
  /// How often a worker has looked since the last new fact. It sets the backoff.
  std::int64_t visits = 0;
};

struct ReceiptRecord {
  std::string name;
  std::string scope{};
  std::string effect_id{};
  std::int64_t version = 1;
  bool recoverable = false;
  Value resource{};
  std::string trace_id{};
  Attempt execution{};
  /// Its place on its scope's stack: the step at which the execution first ended. Zero until then.
  std::int64_t order = 0;
  /// The first and the latest few.
  std::vector<Attempt> recoveries{};
  /// The number of the attempt that late news last added, or zero.
  std::int64_t rearmed = 0;
  /// False if a payload could be kept only in the memory of the process that made it.
  bool durable = true;
  bool handler_missing = false;
  /// The worker can do nothing more for it.
  bool needs_person = false;
  bool dismissed = false;
  std::vector<AuditLine> audit{};
};

/// The record of a News.
struct LateOutcome {
  /// Random: it tells a repeated post from other news.
  std::int64_t id = 0;
  std::string receipt{};
  Attempt attempt{};
};

void encode(ValueEncoder& out, const ScopeRecord& record);
void encode(ValueEncoder& out, const ReceiptRecord& record);
void encode_progress(ValueEncoder& out, const ReceiptRecord& record);
std::string encode(const LateOutcome& news);

// These throw an Error for a value of another shape.
RecordTag record_tag(const Value& stored);
std::string_view record_name(const Value& stored);
ScopeRecord decode_scope(const Value& stored);
/// `progress` is the latest record of it that came after `stored`, or null.
ReceiptRecord decode_receipt(const Value& stored, const Value& progress);
LateOutcome decode_late_outcome(std::string_view stored);

}  // namespace ebb::ledger
