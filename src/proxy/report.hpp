// What ebb_changes and ebb_undo tell the client: lines for a model, and the same as data.
#pragma once

#include <map>
#include <string>

#include "proxy/history.hpp"

namespace ebb::proxy {

class Report {
 public:
  void add(const Change& change);
  void add(const Checkpoint& checkpoint);

  std::size_t count() const { return changes_.size(); }
  std::size_t count(Status status) const { return counts_.contains(status) ? counts_.at(status) : 0; }
  /// "2 undone, 1 refused".
  std::string tally() const;
  /// `data` gains `changes`, and `checkpoints` if there are any.
  Map result(const std::string& headline, Map data, bool is_error, const std::string& ledger_name) const;

 private:
  List changes_;
  List checkpoints_;
  std::map<Status, std::size_t> counts_;
  std::string lines_;
  std::size_t lines_left_out_ = 0;
};

}  // namespace ebb::proxy
