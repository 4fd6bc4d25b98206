#include <unistd.h>

#include "check/render.hpp"
#include "kernel/host.hpp"
#include "modules/console/markup.hpp"
#include "modules/console/spinner.hpp"
#include "modules/console/standard_input.hpp"
#include "modules/stream/input.hpp"

namespace ebb::modules::console {
namespace {

class Writer : public Controller {
 public:
  explicit Writer(ResourceContext& ctx)
      : colour_{!kernel::Host::of(ctx).options().output && check::wants_colour(STDOUT_FILENO)} {}

 protected:
  std::string styled(const Value& text) const { return render_markup(text.as_string(), colour_); }

 private:
  bool colour_;
};

class WriteLine final : public Writer {
 public:
  using Writer::Writer;

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const Value& line = inputs["output"];
    ctx.write_output(styled(line) + '\n');
    ctx.emit(ctx.name() + ".LineWritten", Map{{"line", line}});
    return line;
  }
};

class ReadLine final : public Writer {
 public:
  using Writer::Writer;

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    ctx.write_output(styled(inputs["prompt"]));
    // A prompt is no work in hand: it does not wait out the grace period.
    const CancellationSource waiting{InvokeContext::current().cancellation()};
    const CancellationToken& stop = kernel::Host::of(ctx).options().stop;
    const CancellationCallback on_stop{stop, [&] { waiting.cancel(stop.reason()); }};
    return Map{{"value", read_input_line(waiting.token())}};
  }
};

class WriteStream final : public Writer {
 public:
  using Writer::Writer;

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const stream::Input input{"Console.WriteStream", ctx, inputs};
    while (const std::optional<Value> item = input.next()) {
      if (item->is_string()) {
        ctx.write_output(styled(*item));
      } else {
        ctx.write_output(input.bytes_of(*item));
      }
    }
    return {};
  }
};

class StreamWait final : public Controller {
 public:
  explicit StreamWait(ResourceContext& ctx)
      : animation_{ctx.config()["prefix"].text(), ctx.config()["frames"].value().as_list(),
                   ctx.config()["intervalMs"].duration()} {
    if (animation_.prefix.find_first_of("\n\r\b\x1b") != std::string::npos) {
      throw Error{"ERR_INVALID_CONFIG",
                  fmt::format(R"(Console.StreamWait "{}": 'prefix' must not contain control characters)"
                              R"( that move the cursor: \n, \r, \b or \x1b)",
                              ctx.name())};
    }
  }

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    return Map{{"output", with_spinner({"Console.StreamWait", ctx, inputs}, animation_)}};
  }

  Map snapshot() const override {
    return {{"prefix", animation_.prefix},
            {"frames", animation_.frames},
            {"intervalMs", animation_.interval.count()}};
  }

 private:
  Animation animation_;
};

}  // namespace

void install(kernel::Modules& modules) {
  modules.add_controller<WriteLine>("console/WriteLine");
  modules.add_controller<ReadLine>("console/ReadLine");
  modules.add_controller<WriteStream>("console/WriteStream");
  modules.add_controller<StreamWait>("console/StreamWait");
}

}  // namespace ebb::modules::console
