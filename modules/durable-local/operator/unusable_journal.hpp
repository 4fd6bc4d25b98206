// What an operator's tool has in the place of a journal that it could not open. Every use of it throws why.
#pragma once

#include "modules/durable-local/journal/store.hpp"

namespace ebb::modules::durable_local {

class UnusableJournal final : Database {
 public:
  explicit UnusableJournal(Error why) : why_{std::move(why)} {}

  const Error& why() const { return why_; }
  Store& store() { return store_; }

 private:
  const Dialect& dialect() const override { return dialect_; }
  std::string name() const override { throw Error{why_}; }
  int format() override { throw Error{why_}; }
  bool try_upgrade() override { throw Error{why_}; }
  std::vector<Rows> execute(std::span<const Query>) override { throw Error{why_}; }

  Error why_;
  Dialect dialect_{};
  Store store_{*this, [this]() -> kernel::JournalTime { throw Error{why_}; }};
};

}  // namespace ebb::modules::durable_local
