#include "mcp/tool_result.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "ebb/error.hpp"
#include "mcp/revisions.hpp"

namespace ebb::mcp {
namespace {

constexpr std::array kCodesOfARefusal{rpc::kParseError,     rpc::kInvalidRequest,   rpc::kMethodNotFound,
                                      rpc::kInvalidParams,  kHeaderMismatch,        kMissingClientCapability,
                                      kUnsupportedRevision, kUrlElicitationRequired};

std::string first_text_of(const Value& result) {
  if (!result["content"].is_list()) return "";
  for (const Value& block : result["content"].as_list()) {
    if (block["text"].is_string()) return ": " + std::string{block["text"].as_string()};
  }
  return "";
}

}  // namespace

Value tool_result_of(const Message& answer, std::string_view tool) {
  if (!answer.error().is_null()) {
    const rpc::Fault fault = rpc::Fault::from(answer.error());
    throw Error{"ERR_MCP_JSON_RPC_ERROR",
                fmt::format("the server answered {} with the error {}: {}", tool, fault.code, fault.message),
                {.data = answer.error(), .in_doubt = std::ranges::count(kCodesOfARefusal, fault.code) == 0}};
  }
  const Value& result = answer.result();
  if (result["isError"] == true) {
    throw Error{"ERR_MCP_TOOL_ERROR",
                fmt::format("{} reported an error{}", tool, first_text_of(result)),
                {.data = result}};
  }
  return result;
}

}  // namespace ebb::mcp
