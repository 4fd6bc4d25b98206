#include "modules/console/spinner.hpp"

#include <memory>

#include "io/fiber.hpp"

namespace ebb::modules::console {
namespace {

/// Blanks the cell under the cursor and stays on it.
constexpr std::string_view kBlankCell = " \b";

class Spinner final : public Stream {
 public:
  Spinner(stream::Input source, Animation animation)
      : source_{std::move(source)}, animation_{std::move(animation)} {}
  ~Spinner() override { abandon(); }

  std::optional<Value> next() override {
    switch (stage_) {
      case Stage::Prefix:
        stage_ = Stage::FirstFrame;
        return animation_.prefix + std::string{kBlankCell};
      case Stage::FirstFrame:
        stage_ = Stage::Spinning;
        start_reading();
        return next_frame();
      case Stage::Spinning:
        if (!reading_.wait_until(io::after(animation_.interval), InvokeContext::current().cancellation())) {
          return next_frame();
        }
        stage_ = Stage::FirstItem;
        return kBlankCell;
      case Stage::FirstItem:
        stage_ = Stage::Forwarding;
        if (failure_) std::rethrow_exception(failure_);
        return std::move(first_item_);
      case Stage::Forwarding:
        break;
    }
    return source_.next();
  }

  void close() override {
    abandon();
    reading_ = {};
    stage_ = Stage::Forwarding;
    source_.close();
  }

 private:
  enum class Stage { Prefix, FirstFrame, Spinning, FirstItem, Forwarding };

  void abandon() const { abandoned_.cancel("Nobody reads the stream any more"); }

  Value next_frame() {
    const Value& frame = animation_.frames[frames_shown_++ % animation_.frames.size()];
    return std::string{frame.as_string()} + '\b';
  }

  void start_reading() {
    reading_ = io::spawn([this, context = InvokeContext::current().with_cancellation(abandoned_.token())] {
      const ContextScope scope{context};
      try {
        first_item_ = source_.next();
      } catch (...) {
        failure_ = std::current_exception();
      }
    });
  }

  stream::Input source_;
  Animation animation_;
  Stage stage_ = Stage::Prefix;
  std::size_t frames_shown_ = 0;
  std::optional<Value> first_item_;
  std::exception_ptr failure_;
  CancellationSource abandoned_;
  io::Task reading_;  // last, so that it ends before the members that it uses
};

}  // namespace

Value with_spinner(stream::Input source, Animation animation) {
  return Value::object(std::make_shared<Spinner>(std::move(source), std::move(animation)));
}

}  // namespace ebb::modules::console
