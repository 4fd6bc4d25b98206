#include "modules/record-stream/recordings.hpp"

#include <vector>

#include "io/sync.hpp"

namespace ebb::modules::record_stream {

struct Recordings::Recording {
  std::string key;
  std::vector<Value> items;
  std::size_t bytes = 0;
  std::size_t writers = 0;
  std::size_t readers = 0;
  /// Its last writer has left.
  bool has_ended = false;
  std::exception_ptr failure;
  io::ConditionVariable changed;
};

class Recordings::Reader final : public Stream {
 public:
  Reader(std::shared_ptr<Recordings> all, const std::string& key, std::size_t last_id)
      : all_{std::move(all)}, last_id_{last_id} {
    const std::lock_guard lock{all_->mutex_};
    recording_ = all_->find_or_add(key);
    ++recording_->readers;
  }

  /// Asking for a key that is never written leaves nothing behind.
  ~Reader() override {
    const std::lock_guard lock{all_->mutex_};
    const bool was_written = recording_->writers > 0 || recording_->has_ended;
    if (--recording_->readers == 0 && !was_written) all_->by_key_.erase(recording_->key);
  }

  std::optional<Value> next() override {
    const auto has_item = [this] { return last_id_ < recording_->items.size(); };
    std::unique_lock lock{all_->mutex_};
    recording_->changed.wait(
        lock, [&] { return has_item() || recording_->has_ended; }, InvokeContext::current().cancellation());
    if (has_item()) {
      const Value& item = recording_->items[last_id_++];
      return Map{{"id", last_id_}, {"data", item}};
    }
    if (recording_->failure) std::rethrow_exception(recording_->failure);
    return std::nullopt;
  }

 private:
  std::shared_ptr<Recordings> all_;
  std::shared_ptr<Recording> recording_;
  std::size_t last_id_;
};

std::size_t Recordings::record(const std::string& key, const stream::Input& input) {
  const std::shared_ptr<Recording> recording = begin_writing(key);
  if (!recording) {
    throw input.failure("ERR_RECORDING_FINISHED", "the recording under this key is already finished");
  }
  InvokeContext::current().mark_applied();  // readers see even a recording that fails
  std::size_t count = 0;
  try {
    for (; const std::optional<Value> item = input.next(); ++count) {
      if (!append(*recording, *item)) throw input.too_large();
    }
  } catch (...) {
    end_writing(recording, std::current_exception());
    throw;
  }
  end_writing(recording, nullptr);
  return count;
}

Value Recordings::read(const std::string& key, std::size_t last_id) {
  return Value::object(std::make_shared<Reader>(shared_from_this(), key, last_id));
}

std::shared_ptr<Recordings::Recording> Recordings::begin_writing(const std::string& key) {
  Ended forgotten;
  const std::lock_guard lock{mutex_};
  std::shared_ptr<Recording> recording = find_or_add(key);
  if (recording->has_ended) return nullptr;
  if (recording->writers++ == 0) {
    recording->bytes = sizeof(Recording) + 2 * key.size();
    forgotten = make_room(recording->bytes);
    bytes_ += recording->bytes;
  }
  return recording;
}

bool Recordings::append(Recording& recording, const Value& item) {
  const std::size_t bytes = stream::footprint(item);
  Ended forgotten;
  const std::lock_guard lock{mutex_};
  forgotten = make_room(bytes);
  if (bytes_ + bytes > stream::kMaxGatheredBytes) return false;
  recording.items.push_back(item);
  recording.bytes += bytes;
  bytes_ += bytes;
  recording.changed.notify_all();
  return true;
}

void Recordings::end_writing(const std::shared_ptr<Recording>& recording, std::exception_ptr failure) {
  const std::lock_guard lock{mutex_};
  if (failure) recording->failure = std::move(failure);
  if (--recording->writers > 0) return;
  recording->has_ended = true;
  ended_.push_back(recording);
  recording->changed.notify_all();
}

std::shared_ptr<Recordings::Recording> Recordings::find_or_add(const std::string& key) {
  std::shared_ptr<Recording>& recording = by_key_[key];
  if (!recording) {
    recording = std::make_shared<Recording>();
    recording->key = key;
  }
  return recording;
}

Recordings::Ended Recordings::make_room(std::size_t bytes) {
  Ended forgotten;
  while (bytes_ + bytes > stream::kMaxGatheredBytes && !ended_.empty()) {
    bytes_ -= ended_.front()->bytes;
    by_key_.erase(ended_.front()->key);
    forgotten.splice(forgotten.end(), ended_, ended_.begin());
  }
  return forgotten;
}

}  // namespace ebb::modules::record_stream
