#include "proxy/tool_result.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "ebb/error.hpp"
#include "mcp/revisions.hpp"

namespace ebb::proxy {
namespace {

constexpr const char* kToolError = "ERR_MCP_TOOL_ERROR";
constexpr const char* kJsonRpcError = "ERR_MCP_JSON_RPC_ERROR";
constexpr std::array kCodesOfABadRequest{rpc::kParseError,          rpc::kInvalidRequest,
                                         rpc::kMethodNotFound,      rpc::kInvalidParams,
                                         mcp::kHeaderMismatch,      mcp::kMissingClientCapability,
                                         mcp::kUnsupportedRevision, mcp::kUrlElicitationRequired};

std::string first_text_of(const Value& result) {
  if (!result["content"].is_list()) return "";
  for (const Value& block : result["content"].as_list()) {
    if (block["text"].is_string()) return ": " + std::string{block["text"].as_string()};
  }
  return "";
}

}  // namespace

Value tool_result_of(const mcp::Message& answer, std::string_view tool) {
  if (!answer.error().is_null()) {
    const rpc::Fault fault = rpc::Fault::from(answer.error());
    const bool is_bad_request =
        answer.is_refusal() || std::ranges::count(kCodesOfABadRequest, fault.code) > 0;
    throw Error{kJsonRpcError,
                fmt::format("the server answered {} with the error {}: {}", tool, fault.code, fault.message),
                {.data = answer.error(), .in_doubt = !is_bad_request}};
  }
  const Value& result = answer.result();
  if (result["isError"] == true)
    throw Error{
        kToolError, fmt::format("{} reported an error{}", tool, first_text_of(result)), {.data = result}};
  if (result["resultType"] == "input_required")
    throw Error{"ERR_MCP_UNFINISHED", fmt::format("{} asked for more input before it would run", tool)};
  return result;
}

bool is_reported_failure(std::string_view code) { return code == kToolError || code == kJsonRpcError; }

bool is_task(const Value& result) { return result["resultType"] == "task" || result["task"].is_map(); }

}  // namespace ebb::proxy
