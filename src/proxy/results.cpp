#include "proxy/results.hpp"

#include "ebb/log.hpp"

namespace ebb::proxy {
namespace {

Value text_block(const std::string& text) { return Map{{"type", "text"}, {"text", redact_secrets(text)}}; }

}  // namespace

Map text_result(const std::string& text, bool is_error) {
  Map result{{"content", List{text_block(text)}}};
  if (is_error) result.set("isError", true);
  return result;
}

mcp::Message answer_with(const mcp::Message& request, Map result) {
  if (!request.revision().is_null()) result.set("resultType", "complete");
  return mcp::Message::answer(request.id(), std::move(result));
}

mcp::Message with_remark(mcp::Message answer, const std::string& remark) {
  if (!answer.result()["content"].is_list()) return answer;
  Map result = answer.result().as_map();
  List content = answer.result()["content"].as_list();
  content.push_back(text_block(remark));
  result.set("content", std::move(content));
  return mcp::Message::answer(answer.id(), std::move(result));
}

}  // namespace ebb::proxy
