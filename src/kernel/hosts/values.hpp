// Values as they cross to and from one host. A stream stays where it is, and the other side reads it by its
// number, one item at a time. Any thread may use this.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "ebb/value.hpp"
#include "kernel/hosts/script_text.hpp"

namespace ebb::kernel::hosts {

class Connection;

/// A map, tagged if the host would otherwise take it for a tag.
Value escaped_map(Map members);

class Values {
 public:
  explicit Values(Connection& connection) : connection_{connection} {}

  /// Lends the host each stream. Throws ERR_TYPE_MISMATCH for any other Object.
  Value write(const Value& value);
  /// It lends nothing, and writes an Object as `<type>`.
  static Value write_plain(const Value& value);
  /// The errors of its streams have their lines in `script`. Throws ERR_HOST_PROTOCOL, which is in doubt.
  Value read(const Value& written, const std::shared_ptr<const ScriptText>& script = {});

  /// Where a lent stream came from, and so where it must be read.
  std::size_t loop_of_stream(std::int64_t number);
  /// The result of `stream.next`.
  Value next_of_stream(std::int64_t number);
  /// Takes it back and closes it, after cancelling a read that is under way. Does nothing if it has ended.
  void close_stream(std::int64_t number);
  /// These two cancel a read that is under way, and do not wait.
  void take_back_stream(std::int64_t number);
  void take_back_streams();

 private:
  struct LentStream;
  class HostsStream;

  Value lend(const Value& object);
  std::shared_ptr<LentStream> find_lent(std::int64_t number);
  std::optional<Value> read_tag(const Value& written, const std::shared_ptr<const ScriptText>& script);

  Connection& connection_;
  std::mutex mutex_;  // guards the rest
  std::int64_t last_lent_ = 0;
  std::unordered_map<std::int64_t, std::shared_ptr<LentStream>> lent_;
  bool has_ended_ = false;
};

}  // namespace ebb::kernel::hosts
