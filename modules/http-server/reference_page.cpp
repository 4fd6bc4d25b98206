#include "modules/http-server/reference_page.hpp"

#include <map>

#include <fmt/format.h>

#include "value/text.hpp"

namespace ebb::modules::http_server {
namespace {

struct Asset {
  std::string_view path;
  std::string_view text;
};

constexpr Asset kAssets[] = {
#include "reference_assets.inc"
};
constexpr std::string_view kStyle = kAssets[0].text;
constexpr std::string_view kScript = kAssets[1].text;

/// Null gives nothing.
std::string html(const Value& value) {
  if (value.is_null()) return {};
  std::string escaped;
  for (const char c : to_text(value)) {
    const bool is_special = std::string_view{"&<>\"'"}.find(c) != std::string_view::npos;
    escaped += is_special ? fmt::format("&#{};", static_cast<int>(c)) : std::string{c};
  }
  return escaped;
}

std::string code_block(const Value& value) { return fmt::format("<pre>{}</pre>\n", html(to_json(value, 2))); }

std::string describe_content(const Value& content) {
  if (!content.is_map()) return {};
  std::string text;
  for (const auto& [type, holder] : content.as_map()) {
    text += fmt::format("<p><code>{}</code></p>{}", html(type), code_block(holder["schema"]));
  }
  return text;
}

std::string parameter_table(const Value& parameters) {
  if (!parameters.is_list()) return {};
  std::string rows;
  for (const Value& parameter : parameters.as_list()) {
    const bool required = parameter["required"].as_bool();
    rows += fmt::format(
        R"(<tr><th>{name}{mark}<td>{place}<td><code>{schema}</code> {description})"
        R"(<td><input aria-label="{name}" name="{name}" data-in="{place}" value="{example}"{required}>)",
        fmt::arg("name", html(parameter["name"])), fmt::arg("mark", required ? " *" : ""),
        fmt::arg("place", html(parameter["in"])), fmt::arg("schema", html(parameter["schema"])),
        fmt::arg("description", html(parameter["description"])),
        fmt::arg("example", html(parameter["example"])), fmt::arg("required", required ? " required" : ""));
  }
  return fmt::format("<h3>Parameters</h3><table>{}</table>\n", rows);
}

std::string body_editor(const Value& body) {
  if (body.is_null()) return {};
  return fmt::format("<h3>Body</h3>{}<textarea aria-label=\"Body\" rows=\"4\">{}</textarea>\n",
                     describe_content(body["content"]), html(body["content"]["application/json"]["example"]));
}

std::string operation_section(const Value& path, const Value& method, const Value& operation) {
  std::string responses;
  for (const auto& [status, response] : operation["responses"].as_map()) {
    responses += fmt::format("<h3>{} {}</h3>{}", html(status), html(response["description"]),
                             describe_content(response["content"]));
  }
  return fmt::format(
      R"(<details><summary><b>{0}</b> <code>{1}</code> {2}</summary><p>{3}</p>)"
      R"(<form data-method="{0}" data-path="{1}">{4}{5}<button>Send</button><output></output></form>{6}</details>)"
      "\n",
      html(method), html(path), html(operation["summary"]), html(operation["description"]),
      parameter_table(operation["parameters"]), body_editor(operation["requestBody"]), responses);
}

std::string sections_by_tag(const Value& paths) {
  std::map<std::string, std::string> by_tag;
  for (const auto& [path, methods] : paths.as_map()) {
    for (const auto& [method, operation] : methods.as_map()) {
      const Value& tags = operation["tags"];
      const bool tagged = tags.is_list() && !tags.as_list().empty();
      by_tag[tagged ? html(tags.as_list()[0]) : ""] += operation_section(path, method, operation);
    }
  }
  std::string text;
  for (const auto& [tag, sections] : by_tag) {
    if (!tag.empty()) text += fmt::format("<h2>{}</h2>\n", tag);
    text += sections;
  }
  return text;
}

}  // namespace

std::string reference_page(const Value& document, std::string_view title, std::string_view theme) {
  const Value& info = document["info"];
  const Value& shared = document["components"]["schemas"];
  return fmt::format(
      R"(<!doctype html>
<html lang="en" data-theme="{theme}" data-server="{server}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>{style}</style>
<h1>{name} <small>{version}</small></h1>
<p>{description}</p>
<p>OpenAPI as <a href="openapi.json">JSON</a> or <a href="openapi.yaml">YAML</a></p>
{operations}{schemas}
<script>{script}</script>
</html>
)",
      fmt::arg("theme", html(theme)), fmt::arg("server", html(document["servers"].as_list()[0]["url"])),
      fmt::arg("title", html(title.empty() ? info["title"] : title)), fmt::arg("style", kStyle),
      fmt::arg("name", html(info["title"])), fmt::arg("version", html(info["version"])),
      fmt::arg("description", html(info["description"])),
      fmt::arg("operations", sections_by_tag(document["paths"])),
      fmt::arg("schemas", shared.as_map().empty() ? "" : "<h2>Schemas</h2>" + code_block(shared)),
      fmt::arg("script", kScript));
}

}  // namespace ebb::modules::http_server
