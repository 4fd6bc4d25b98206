#include "kernel/hosts/values.hpp"

#include <fmt/core.h>

#include "ebb/stream.hpp"
#include "kernel/hosts/connection.hpp"
#include "rpc/tags.hpp"
#include "value/rewrite.hpp"
#include "value/text.hpp"

namespace ebb::kernel::hosts {
namespace {

template <class WriteObject>
Value with_tags(const Value& value, const WriteObject& write_object) {
  return rewrite(value, [&](const Value& part) -> std::optional<Value> {
    if (part.is_object()) return write_object(part);
    if (!part.is_map() || !part.as_map().contains(rpc::kTag)) return rpc::tag_of_scalar(part);
    Map members;
    for (const auto& [key, member] : part.as_map()) members.set(key, with_tags(member, write_object));
    return escaped_map(std::move(members));
  });
}

bool is_list_of_pairs(const Value& content) {
  return content.is_list() && std::ranges::all_of(content.as_list(), [](const Value& pair) {
           return pair.is_list() && pair.as_list().size() == 2 && pair.as_list()[0].is_string();
         });
}

}  // namespace

Value escaped_map(Map members) {
  if (!members.contains(rpc::kTag)) return members;
  List pairs;
  for (const auto& [key, member] : members) pairs.push_back(List{to_text(key), member});
  return rpc::tagged("object", pairs);
}

struct Values::LentStream {
  Value stream;
  std::size_t loop;
  io::Mutex reading{};
  CancellationSource taken_back{};
};

class Values::HostsStream final : public Stream {
 public:
  HostsStream(Connection& connection, std::int64_t number, std::shared_ptr<const ScriptText> script)
      : connection_{connection.shared_from_this()}, number_{number}, script_{std::move(script)} {}
  HostsStream(const HostsStream&) = delete;
  HostsStream& operator=(const HostsStream&) = delete;
  ~HostsStream() override { close(); }

  std::optional<Value> next() override {
    if (failure_) std::rethrow_exception(failure_);
    if (!connection_) return std::nullopt;
    try {
      const Value answer = connection_->call("stream.next", {{"stream", number_}}, {.script = script_});
      if (answer.as_map().contains("item")) return answer["item"];
    } catch (...) {
      failure_ = std::current_exception();  // an item may be lost, so what follows is not the stream
      close();
      throw;
    }
    close();
    return std::nullopt;
  }

  void close() override {
    const std::shared_ptr<Connection> connection = std::move(connection_);
    if (!connection) return;
    connection->release("stream", number_);
    use_.reset();
  }

 private:
  std::shared_ptr<Connection> connection_;
  std::optional<Connection::Use> use_{*connection_};
  std::int64_t number_;
  std::shared_ptr<const ScriptText> script_;
  std::exception_ptr failure_;
};

Value Values::write(const Value& value) {
  return with_tags(value, [this](const Value& object) { return lend(object); });
}

Value Values::write_plain(const Value& value) {
  return with_tags(value, [](const Value& object) { return Value{to_text(object)}; });
}

Value Values::read(const Value& written, const std::shared_ptr<const ScriptText>& script) {
  return rewrite(written, [&](const Value& part) { return read_tag(part, script); });
}

std::optional<Value> Values::read_tag(const Value& written, const std::shared_ptr<const ScriptText>& script) {
  if (!written.is_map() || !written.as_map().contains(rpc::kTag)) return std::nullopt;
  const Value& tag = written[rpc::kTag];
  const Value& content = written["v"];
  if (tag == "stream" && content.is_int())
    return Value::object(std::make_shared<HostsStream>(connection_, content.as_int(), script));
  if (tag == "object" && is_list_of_pairs(content)) {
    Map members;
    for (const Value& pair : content.as_list())
      members.set(pair.as_list()[0], read(pair.as_list()[1], script));
    return members;
  }
  if (std::optional<Value> scalar = rpc::scalar_in(tag, content)) return scalar;
  throw Error{
      kProtocolBroken,
      fmt::format("{} sent a value tagged `{}` that Ebb cannot read", connection_.launch_.name, to_text(tag)),
      {.in_doubt = true}};
}

Value Values::lend(const Value& object) {
  if (!object.object_if<Stream>()) {
    throw Error{"ERR_TYPE_MISMATCH", fmt::format("a {} cannot be given to {}",
                                                 object.as_object()->type_name(), connection_.launch_.name)};
  }
  const std::lock_guard lock{mutex_};
  ++last_lent_;
  if (!has_ended_) lent_.emplace(last_lent_, new LentStream{object, io::loop_index()});
  return rpc::tagged("stream", last_lent_);
}

std::shared_ptr<Values::LentStream> Values::find_lent(std::int64_t number) {
  const std::lock_guard lock{mutex_};
  const auto found = lent_.find(number);
  return found == lent_.end() ? nullptr : found->second;
}

std::size_t Values::loop_of_stream(std::int64_t number) {
  const std::lock_guard lock{mutex_};
  const auto found = lent_.find(number);
  return found == lent_.end() ? io::loop_index() : found->second->loop;
}

Value Values::next_of_stream(std::int64_t number) {
  const std::shared_ptr<LentStream> lent = find_lent(number);
  if (!lent) throw Error{kProtocolBroken, "the stream has ended or has been released"};
  const InvokeContext& context = InvokeContext::current();
  const CancellationSource cancellation{context.cancellation()};
  const CancellationCallback on_release{lent->taken_back.token(),
                                        [&] { cancellation.cancel("The stream's reader has gone"); }};
  const ContextScope scope{context.with_cancellation(cancellation.token())};
  const std::lock_guard lock{lent->reading};
  try {
    if (const std::optional<Value> item = lent->stream.object_if<Stream>()->next())
      return Map{{"item", write(*item)}};
  } catch (...) {
    take_back_stream(number);
    throw;
  }
  take_back_stream(number);
  return Map{};
}

void Values::close_stream(std::int64_t number) {
  const std::shared_ptr<LentStream> lent = find_lent(number);
  if (!lent) return;
  take_back_stream(number);
  const std::lock_guard lock{lent->reading};
  lent->stream.object_if<Stream>()->close();
}

// Letting go of a stream may wait, and belongs on its own loop.
void Values::take_back_stream(std::int64_t number) {
  std::unique_lock lock{mutex_};
  auto entry = lent_.extract(number);
  if (!entry) return;
  connection_.loose_requests_.add();
  lock.unlock();
  const std::size_t loop = entry.mapped()->loop;
  auto let_go = [connection = connection_.shared_from_this(), lent = std::move(entry.mapped())]() mutable {
    lent->taken_back.cancel();
    lent.reset();
    connection->loose_requests_.done();
  };
  connection_.loops_.spawn(loop, std::move(let_go)).detach();
}

void Values::take_back_streams() {
  std::vector<std::int64_t> numbers;
  {
    const std::lock_guard lock{mutex_};
    has_ended_ = true;
    for (const auto& [number, lent] : lent_) numbers.push_back(number);
  }
  for (const std::int64_t number : numbers) take_back_stream(number);
}

}  // namespace ebb::kernel::hosts
