// The checks of `returns:` and `catches:` lists that their schema cannot make.
#include <algorithm>

#include "cel/references.hpp"
#include "http/headers.hpp"
#include "kernel/modules.hpp"
#include "value/text.hpp"

namespace ebb::modules::http_dispatch {
namespace {

void check_headers(const manifest::Node* headers, manifest::Diagnostics& diagnostics) {
  if (!headers || !headers->is_map()) return;
  for (const manifest::Node* header : headers->children) {
    if (to_lower_ascii(header->key) == "content-type") {
      diagnostics
          .error("HTTP_CONTENT_TYPE_HEADER", header->key_position, "Content-Type cannot be set in `headers`.")
          .with_help("The key under `content` is the response's Content-Type.");
    } else if (!http::is_token(header->key)) {
      diagnostics
          .error("ERR_HTTP_HEADER_INVALID", header->key_position,
                 to_json(header->key) + " is not a header name.")
          .with_help("Use only letters, digits and hyphens.");
    }
  }
}

bool reads_result(const manifest::Expression& expression) {
  return std::ranges::count(cel::free_variables(expression.ast), "result") > 0;
}

void check_entry(const manifest::Node& entry, manifest::Diagnostics& diagnostics) {
  check_headers(entry.find("headers"), diagnostics);
  if (const manifest::Node* content = entry.find("content")) {
    for (const manifest::Node* variant : content->children)
      check_headers(variant->find("headers"), diagnostics);
  }
  const manifest::Node* when = entry.find("when");
  if (when && entry.text_of("mode") == "stream" && std::ranges::any_of(when->expressions, reads_result)) {
    diagnostics
        .error("HTTP_STREAM_WHEN_READS_RESULT", when->position,
               "With `mode: stream`, `when` cannot read `result`, which holds a stream that is still unread.")
        .with_help("Decide by `request` alone.");
  }
}

void check_outcomes(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  for (const manifest::Resource* resource : graph.resources) {
    resource->config->for_each([&](const manifest::Node& node) {
      if (!node.is_list() || !node.field->keyword("x-telo-outcome-list")) return;
      for (const manifest::Node* entry : node.children) check_entry(*entry, diagnostics);
    });
  }
}

}  // namespace

void install(kernel::Modules& modules) { modules.add_check(check_outcomes); }

}  // namespace ebb::modules::http_dispatch
