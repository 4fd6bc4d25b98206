// What a RecordStream.Journal holds: a recording of a stream under each key.
//
// Together they stay within a size. To make room, the recording that ended longest ago is forgotten; whoever
// is reading it can finish. Any thread may call, and readers may outlive the resource.
#pragma once

#include <exception>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "modules/stream/input.hpp"

namespace ebb::modules::record_stream {

class Recordings : public std::enable_shared_from_this<Recordings> {
 public:
  /// Reads `input` to its end, and returns how many items that was. Readers get its failure too.
  /// Throws ERR_RECORDING_FINISHED for a key whose readers may have seen its end, and would miss the rest.
  std::size_t record(const std::string& key, const stream::Input& input);
  /// A stream of `{id, data}` after `last_id`. It waits for a recording that has not begun or not ended.
  Value read(const std::string& key, std::size_t last_id);

 private:
  struct Recording;
  class Reader;
  using Ended = std::list<std::shared_ptr<Recording>>;

  /// Null if that recording has ended.
  std::shared_ptr<Recording> begin_writing(const std::string& key);
  /// False if there is no room.
  bool append(Recording& recording, const Value& item);
  void end_writing(const std::shared_ptr<Recording>& recording, std::exception_ptr failure);

  // These two need the mutex. The caller destroys what was forgotten outside it, as an item may hold a
  // stream.
  std::shared_ptr<Recording> find_or_add(const std::string& key);
  [[nodiscard]] Ended make_room(std::size_t bytes);

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Recording>> by_key_;
  /// Oldest first.
  Ended ended_;
  std::size_t bytes_ = 0;
};

}  // namespace ebb::modules::record_stream
