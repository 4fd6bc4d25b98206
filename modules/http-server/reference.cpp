#include "modules/http-server/reference.hpp"

#include "modules/http-server/reference_page.hpp"
#include "value/text.hpp"

namespace ebb::modules::http_server {
namespace {

/// Block YAML. Every scalar is written as JSON, which YAML reads the same way.
void append_yaml(std::string& out, const Value& value, const std::string& indent) {
  if (value.is_map() && !value.as_map().empty()) {
    for (const auto& [key, member] : value.as_map()) {
      out += '\n' + indent + to_json(to_text(key)) + ':';
      append_yaml(out, member, indent + "  ");
    }
  } else if (value.is_list() && !value.as_list().empty()) {
    for (const Value& item : value.as_list()) {
      out += '\n' + indent + '-';
      append_yaml(out, item, indent + "  ");
    }
  } else {
    out += ' ' + to_json(value);
  }
}

std::string to_yaml(const Value& document) {
  std::string text = "---";
  append_yaml(text, document, "");
  return text + '\n';
}

/// Serves what `write` makes of the server's document.
Serve serve_document(const char* content_type, std::function<std::string(const Value&)> write) {
  return [content_type, write = std::move(write)](Visit& visit) {
    http::Response response{.body = write(visit.site().openapi()->document(visit))};
    response.headers.add("content-type", content_type);
    visit.respond(std::move(response));
  };
}

void redirect_to_folder(Visit& visit) {
  // Relative, so that it also holds behind a proxy that strips a prefix.
  const std::string_view path = visit.request().path();
  http::Response response{.status = 302};
  response.headers.add("location", '.' + std::string{path.substr(path.rfind('/'))} + '/');
  visit.respond(std::move(response));
}

}  // namespace

Reference::Reference(ResourceContext& ctx)
    : title_{ctx.config()["title"].text()}, theme_{ctx.config()["theme"].text()} {}

void Reference::attach(MountPoint& point) const {
  if (!point.site().openapi()) {
    throw Error{
        "HTTP_REFERENCE_WITHOUT_OPENAPI",
        "A Reference is mounted on a server that declares no `openapi:` block. Give it `openapi.info`."};
  }
  const std::string& prefix = point.prefix();
  const auto write_page = [this](const Value& document) { return reference_page(document, title_, theme_); };
  const auto write_json = [](const Value& document) { return to_json(document); };
  point.add("GET", prefix + "/", serve_document("text/html; charset=utf-8", write_page));
  point.add("GET", prefix + "/openapi.json", serve_document("application/json; charset=utf-8", write_json));
  point.add("GET", prefix + "/openapi.yaml", serve_document("application/yaml; charset=utf-8", to_yaml));
  if (!prefix.empty()) point.add("GET", prefix, redirect_to_folder);
}

}  // namespace ebb::modules::http_server
