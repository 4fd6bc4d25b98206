// What an operator's tool has in the place of a journal that it could not open. Every use of it throws why.
#pragma once

#include <memory>

#include "modules/durable-local/journal/store.hpp"

namespace ebb::modules::durable_local {

class UnusableJournal final : Database {
 public:
  explicit UnusableJournal(const Error& why) : why_{std::make_unique<Error>(why)} {}

  const Error& why() const { return *why_; }
  Store& store() { return store_; }

 private:
  const Dialect& dialect() const override { return dialect_; }
  std::string name() const override { throw Error{why()}; }
  int format() override { throw Error{why()}; }
  bool try_upgrade() override { throw Error{why()}; }
  std::vector<Rows> execute(std::span<const Query>) override { throw Error{why()}; }

  std::unique_ptr<const Error> why_;
  Dialect dialect_{};
  Store store_{*this, [this]() -> kernel::JournalTime { throw Error{why()}; }};
};

}  // namespace ebb::modules::durable_local
