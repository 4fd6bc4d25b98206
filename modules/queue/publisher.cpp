#include <fmt/format.h>

#include "context/metrics.hpp"
#include "context/reporting.hpp"
#include "context/span.hpp"
#include "ledger/tree/ids.hpp"
#include "modules/queue/connection.hpp"
#include "modules/queue/controllers.hpp"
#include "value/random.hpp"

namespace ebb::modules::queue {
namespace {

/// Inside a change it is `effect.idempotencyKey`, so that a consumer knows a repeated send for what it is.
std::string default_message_id(const InvokeContext& context) {
  if (!evidence_of(context)) return uuid_v4();
  const Sending& sending = *context.sending();
  return ledger::idempotency_key(sending.receipt_id, ledger::KeyForm::AtMost36,
                                 sending.is_undo ? ledger::Phase::Recovery : ledger::Phase::Execution);
}

void set_body(Message& message, const Value& body) {
  if (body.is_string()) {
    message.body = body.as_string();
    message.content_type = "text/plain; charset=utf-8";
  } else if (body.is_bytes()) {
    message.body = body.as_bytes();
    message.content_type = "application/octet-stream";
  } else {
    message.body = to_json(body);
    message.content_type = "application/json";
  }
}

Message compose_message(const Value& inputs, const InvokeContext& context) {
  const auto text_of = [&](std::string_view name, std::string fallback = {}) {
    return inputs[name].is_null() ? std::move(fallback) : std::string{inputs[name].as_string()};
  };
  Message message{.id = text_of("id", default_message_id(context)),
                  .headers = inputs["headers"].is_null() ? Map{} : inputs["headers"].as_map(),
                  .routing_key = text_of("routingKey"),
                  .correlation_id = text_of("correlationId")};
  set_body(message, inputs["body"]);
  message.content_type = text_of("contentType", message.content_type);
  if (context.trace() && !message.headers.contains("traceparent"))
    message.headers.set("traceparent", context.trace().traceparent());
  return message;
}

class Publisher final : public Controller {
 public:
  explicit Publisher(ResourceContext& ctx)
      : connection_{ctx.config()["connection"].ref().as<Connection>()},
        destination_{ctx.config()["queue"].text(), ctx.config()["exchange"].text()},
        timeout_{ctx.config()["timeout"].duration()},
        confirmed_{counter_of("confirmed")},
        failed_{counter_of("failed")},
        unknown_{counter_of("unknown")} {
    if (timeout_.count() == 0) throw ctx.config()["timeout"].invalid("must be longer than zero");
  }

  Value invoke(ResourceContext&, const Value& inputs) override {
    telemetry::Span span{"send", destination_name(), {.kind = telemetry::SpanKind::Client}};
    try {
      const std::string id = publish(inputs);
      confirmed_.add();
      report_answer(Mark::Applied);
      return Map{{"id", id}};
    } catch (const Error& error) {
      (error.in_doubt() ? unknown_ : failed_).add();
      report_failure(std::current_exception(), error.in_doubt() ? Mark::InDoubt : Mark::None);
      span.fail(std::current_exception());
      throw;
    }
  }

 private:
  std::string publish(const Value& inputs) {
    const InvokeContext& context = InvokeContext::current();
    const Message message = compose_message(inputs, context);
    if (destination_.exchange.empty() && !message.routing_key.empty()) {
      throw Error{kMessageInvalid,
                  fmt::format("A `routingKey` needs an `exchange`, but this publisher has the queue '{}'.",
                              destination_.queue)};
    }
    if (context.sending()) context.sending()->evidence.count_requests();
    connection_.publish(destination_, message, {io::after(timeout_), context.cancellation()});
    return message.id;
  }

  const std::string& destination_name() const {
    return destination_.exchange.empty() ? destination_.queue : destination_.exchange;
  }

  metrics::Counter& counter_of(const char* outcome) const {
    return metrics::Registry::global().counter("ebb_queue_published_total",
                                               "Calls of a publisher, by what came of them.",
                                               {{"destination", destination_name()}, {"outcome", outcome}});
  }

  Connection& connection_;
  Destination destination_;
  std::chrono::milliseconds timeout_;
  metrics::Counter& confirmed_;
  metrics::Counter& failed_;
  metrics::Counter& unknown_;
};

}  // namespace

std::unique_ptr<Controller> make_publisher(ResourceContext& ctx) { return std::make_unique<Publisher>(ctx); }

}  // namespace ebb::modules::queue
