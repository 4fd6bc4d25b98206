#include "modules/mcp-server/questions.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ebb/text.hpp"
#include "mcp/revisions.hpp"
#include "modules/mcp-server/rejection.hpp"
#include "modules/mcp-server/schemas.hpp"

namespace ebb::modules::mcp_server {
namespace {

// The state holds only the client's own earlier answers, and they are validated again. So it is not signed:
// by changing it, a client gains nothing that it could not have by answering otherwise.
std::string state_of(const Map& answers) { return encode_base64(to_json(answers)); }

Map answers_in_state(const Value& state) {
  try {
    return parse_json(decode_base64(state.as_string()).value_or("")).into_map();
  } catch (const Error&) {
    throw Rejection::invalid_params("`requestState` is not as this server gave it");
  }
}

Value answers_brought_by(const Call& call) {
  const Value& state = call.params()["requestState"];
  Map answers = state.is_null() ? Map{} : answers_in_state(state);
  if (const Value& latest = call.params()["inputResponses"]; latest.is_map()) {
    for (const auto& [name, answer] : latest.as_map()) answers.set(name, answer);
  }
  return answers;
}

void require_capability(const Call& call, std::string_view method, const Value& params) {
  const std::string_view name = method.substr(0, method.find('/'));
  const Value declared = call.client().capabilities[name];
  const bool needs_url = params["mode"] == "url";
  if (!(needs_url ? declared["url"] : declared).is_null()) return;

  const Map required{{name, needs_url ? Map{{"url", Map{}}} : Map{}}};
  const std::string message = fmt::format("This needs a client with the capability {}", to_json(required));
  if (call.is_modern) {
    throw Rejection{{mcp::kMissingClientCapability, message, Map{{"requiredCapabilities", required}}}, 400};
  }
  throw Rejection{
      {rpc::kInvalidRequest, message + (call.session.id().empty() ? ", and a `stateful` endpoint" : "")}};
}

Value ask_now(const Call& call, const Value& method, const Value& params) {
  const std::optional<mcp::Message> answer = call.session.ask(method, params, call.send);
  if (!answer) {
    throw Rejection{
        {mcp::kInternalError, fmt::format("The client can no longer answer {}", method.as_string())}};
  }
  if (answer->error().is_null()) return answer->result();
  throw Rejection{
      {mcp::kInternalError, fmt::format("The client answered {} with an error: {}", method.as_string(),
                                        to_text(answer->error()["message"]))}};
}

void check_answer(std::string_view name, const Value& params, const Value& answer) {
  if (!answer.is_map())
    throw Rejection::invalid_params(fmt::format("The answer to '{}' must be an object", name));
  const Value& form = params["requestedSchema"];
  if (form.is_null() || answer["action"] == "decline" || answer["action"] == "cancel") return;
  const auto issues = compile_schema(form).validate(answer["content"].is_null() ? Map{} : answer["content"]);
  if (issues.empty()) return;
  throw Rejection::invalid_params(
      fmt::format("The answer to '{}' is invalid: {}", name, schema::describe(issues)));
}

}  // namespace

Questions::Questions(const Config& ask) {
  for (const Config& question : ask.items()) {
    questions_.push_back({question.key(), question["method"].value(), question["params"].formula({"request"}),
                          question["when"].formula({"request"})});
  }
}

std::optional<Map> Questions::gather_answers(const Call& call, Map& request) const {
  const Value brought = call.is_modern && !questions_.empty() ? answers_brought_by(call) : Value{};
  Map answers;
  Map open;
  request.set("answers", answers);
  for (const Question& question : questions_) {
    if (!open.empty() && question.reads("answers")) break;
    const Value so_far = request;
    if (!question.when.permits(so_far)) continue;
    const Value params = question.params ? question.params(so_far) : Map{};
    Value answer = brought[question.name];
    if (answer.is_null()) {
      require_capability(call, question.method.as_string(), params);
      if (call.is_modern) {
        open.set(question.name, Map{{"method", question.method}, {"params", params}});
        continue;
      }
      answer = ask_now(call, question.method, params);
    }
    check_answer(question.name, params, answer);
    answers.set(question.name, answer);
    request.set("answers", answers);
  }
  if (open.empty()) return std::nullopt;
  return Map{{"resultType", "input_required"}, {"inputRequests", open}, {"requestState", state_of(answers)}};
}

bool Questions::reads_session() const {
  return std::ranges::any_of(questions_, [](const Question& question) { return question.reads("session"); });
}

}  // namespace ebb::modules::mcp_server
