#include <algorithm>
#include <memory>

#include "ebb/controller.hpp"
#include "modules/stream/input.hpp"

namespace ebb::modules::stream {
namespace {

class Of final : public Controller {
 public:
  explicit Of(ResourceContext& ctx) {
    if (const Config items = ctx.config()["items"]) declared_ = items.value().as_list();
  }

  Value invoke(ResourceContext&, const Value& inputs) override {
    const List& items = inputs["items"].is_list() ? inputs["items"].as_list() : declared_;
    return Map{{"output", make_stream([items, index = std::size_t{0}]() mutable -> std::optional<Value> {
                  if (index == items.size()) return std::nullopt;
                  return items[index++];
                })}};
  }

 private:
  List declared_;
};

class Collect final : public Controller {
 public:
  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const Input input{"Stream.Collect", ctx, inputs};
    List items;
    std::size_t bytes = 0;
    while (std::optional<Value> item = input.next()) {
      bytes += footprint(*item);
      if (bytes > kMaxGatheredBytes) throw input.too_large();
      items.push_back(std::move(*item));
    }
    return Map{{"items", std::move(items)}};
  }
};

class Pieces final : public Stream {
 public:
  Pieces(Input input, std::size_t size) : input_{std::move(input)}, size_{size} {}

  std::optional<Value> next() override {
    std::string piece;
    while (piece.size() < size_ && has_more()) {
      const std::string_view part = unread().substr(0, size_ - piece.size());
      if (piece.size() + part.size() > kMaxGatheredBytes) throw input_.too_large();
      piece += part;
      taken_ += part.size();
    }
    if (piece.empty()) return std::nullopt;
    return Map{{"bytes", Value::bytes(piece)},
               {"offset", std::exchange(offset_, offset_ + piece.size())},
               {"length", piece.size()},
               {"index", index_++},
               {"last", !has_more()}};
  }

  void close() override {
    item_.reset();
    input_.close();
  }

 private:
  std::string_view unread() const { return input_.bytes_of(*item_).substr(taken_); }

  bool has_more() {
    while (item_ && unread().empty()) {
      item_ = input_.next();
      taken_ = 0;
    }
    return item_.has_value();
  }

  Input input_;
  std::size_t size_;
  /// The item being cut up; nothing once the input has ended.
  std::optional<Value> item_ = Value::bytes({});
  std::size_t taken_ = 0;
  std::size_t offset_ = 0;
  std::size_t index_ = 0;
};

class Chunk final : public Controller {
 public:
  explicit Chunk(ResourceContext& ctx) : declared_size_{ctx.config()["size"].value()} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    Input input{"Stream.Chunk", ctx, inputs};
    const Value& size = inputs["size"].is_null() ? declared_size_ : inputs["size"];
    if (size.is_null()) throw input.invalid("give 'size' as a field of the resource or as an input");
    return Map{{"output", Value::object(std::make_shared<Pieces>(std::move(input), size.as_uint()))}};
  }

 private:
  Value declared_size_;
};

}  // namespace

void install(Registry& registry) {
  registry.add_controller<Of>("stream/Of");
  registry.add_controller<Collect>("stream/Collect");
  registry.add_controller<Chunk>("stream/Chunk");
}

}  // namespace ebb::modules::stream
