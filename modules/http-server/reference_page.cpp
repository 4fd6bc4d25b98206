#include "modules/http-server/reference_page.hpp"

#include <algorithm>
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

/// Its line breaks show as spaces, at which a narrow page can wrap it.
std::string inline_code(const Value& value) {
  return fmt::format("<code>{}</code>", html(to_json(value, 1)));
}

/// May wrap after each slash.
std::string path_code(const Value& path) {
  std::string text;
  for (const char c : html(path)) text += c == '/' ? "/<wbr>" : std::string{c};
  return fmt::format("<code>{}</code>", text);
}

/// Of a parameter, or of one media type of a body.
List examples_of(const Value& holder) {
  List examples;
  if (holder["examples"].is_map()) {
    for (const Map::Entry& named : holder["examples"].as_map()) examples.push_back(named.value["value"]);
  } else if (const Value* only = holder.as_map().find("example")) {
    examples.push_back(*only);
  } else if (!holder["schema"]["example"].is_null()) {
    examples.push_back(holder["schema"]["example"]);
  }
  return examples;
}

/// How an example is typed into its field.
using Spelling = std::string (*)(const Value& example);

std::string as_json(const Value& example) { return to_json(example, 2); }

std::string as_lines(const Value& example) {
  if (!example.is_list()) return example.is_null() ? "" : to_text(example);
  std::string lines;
  for (const Value& item : example.as_list()) lines.append(lines.empty() ? "" : "\n").append(to_text(item));
  return lines;
}

std::string first_example(const List& examples, Spelling spell) {
  return examples.empty() ? "" : html(spell(examples[0]));
}

/// Fills the field that follows it.
std::string example_chooser(const Value& field_name, const List& examples, Spelling spell) {
  if (examples.size() < 2) return {};
  std::string options;
  for (const Value& example : examples) {
    options += fmt::format(R"(<option value="{}">Example: {})", html(spell(example)), html(to_text(example)));
  }
  return fmt::format(R"(<select aria-label="Examples of {}">{}</select>)", html(field_name), options);
}

std::string parameter_field(const Value& parameter) {
  const List examples = examples_of(parameter);
  const bool takes_list =
      parameter["schema"]["type"] == Value{"array"} || std::ranges::any_of(examples, &Value::is_list);
  const std::string attributes =
      fmt::format(R"(aria-label="{0}" name="{0}" data-in="{1}"{2})", html(parameter["name"]),
                  html(parameter["in"]), parameter["required"].as_bool() ? " required" : "");
  const std::string text = first_example(examples, as_lines);
  return example_chooser(parameter["name"], examples, as_lines) +
         (takes_list
              ? fmt::format(R"(<textarea {} rows="3">{}</textarea><small>One item on each line</small>)",
                            attributes, text)
              : fmt::format(R"(<input {} value="{}">)", attributes, text));
}

std::string parameter_list(const Value& parameters) {
  if (!parameters.is_list()) return {};
  std::string text = "<h3>Parameters</h3>\n";
  for (const Value& parameter : parameters.as_list()) {
    text += fmt::format(
        R"(<div class="parameter"><div><b>{}</b> <small>{}{}</small><p>{}</p>{}</div><div>{}</div></div>)"
        "\n",
        html(parameter["name"]), html(parameter["in"]), parameter["required"].as_bool() ? ", required" : "",
        html(parameter["description"]), inline_code(parameter["schema"]), parameter_field(parameter));
  }
  return text;
}

std::string describe_media_type(const Value& type, const Value& holder) {
  const Value& schema = holder["schema"];
  return fmt::format("<p>{}</p>{}", path_code(type), schema.is_null() ? "" : code_block(schema));
}

std::string body_editor(const Value& body) {
  if (body.is_null()) return {};
  const auto& [type, holder] = *body["content"].as_map().begin();
  const List examples = examples_of(holder);
  return fmt::format(R"(<h3>Body</h3>{}{}<textarea aria-label="Body" data-in="body" rows="6">{}</textarea>)"
                     "\n",
                     describe_media_type(type, holder), example_chooser("the body", examples, as_json),
                     first_example(examples, as_json));
}

std::string describe_response(const Value& status, const Value& response) {
  std::string text = fmt::format("<h3>{} {}</h3>", html(status), html(response["description"]));
  if (!response["content"].is_map()) return text;
  for (const auto& [type, holder] : response["content"].as_map()) {
    text += describe_media_type(type, holder);
    for (const Value& example : examples_of(holder)) {
      text += fmt::format("<small>Example</small>{}", code_block(example));
    }
  }
  return text;
}

/// A field for each scheme. What is typed there goes with each operation that takes that scheme.
std::string credentials_section(const Value& schemes) {
  if (!schemes.is_map()) return {};
  std::string text = "<h2>Credentials</h2>\n";
  for (const auto& [name, scheme] : schemes.as_map()) {
    const bool is_bearer = scheme["type"] == Value{"http"};
    const Value header = is_bearer ? "Authorization" : scheme["name"];
    text += fmt::format(
        R"(<label class="parameter"><span><b>{0}</b> <small>sent as {1}: {2}…</small></span>)"
        R"(<input type="password" autocomplete="off" data-scheme="{0}" data-header="{1}" data-prefix="{2}">)"
        "</label>\n",
        html(name), html(header), is_bearer ? "Bearer " : "");
  }
  return text;
}

std::string security_note(const Value& security) {
  if (!security.is_list()) return {};
  std::string names;
  for (const Value& choice : security.as_list()) {
    names += fmt::format(R"({0}<b data-needs="{1}">{1}</b>)", names.empty() ? "" : " or ",
                         html(choice.as_map().begin()->key));
  }
  return fmt::format("<p>Needs the credentials {}.</p>", names);
}

std::string operation_section(const Value& path, const Value& method, const Value& operation) {
  std::string responses;
  for (const auto& [status, response] : operation["responses"].as_map()) {
    responses += describe_response(status, response);
  }
  return fmt::format(
      R"(<details data-method="{0}" data-path="{1}"><summary><b>{0}</b> {2} {3}</summary><p>{4}</p>)"
      "{5}<form>{6}{7}<button>Send</button><output></output></form>{8}</details>\n",
      html(method), html(path), path_code(path), html(operation["summary"]), html(operation["description"]),
      security_note(operation["security"]), parameter_list(operation["parameters"]),
      body_editor(operation["requestBody"]), responses);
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
{credentials}{operations}{schemas}
<script>{script}</script>
</html>
)",
      fmt::arg("theme", html(theme)), fmt::arg("server", html(document["servers"].as_list()[0]["url"])),
      fmt::arg("title", html(title.empty() ? info["title"] : title)), fmt::arg("style", kStyle),
      fmt::arg("name", html(info["title"])), fmt::arg("version", html(info["version"])),
      fmt::arg("description", html(info["description"])),
      fmt::arg("credentials", credentials_section(document["components"]["securitySchemes"])),
      fmt::arg("operations", sections_by_tag(document["paths"])),
      fmt::arg("schemas", shared.as_map().empty() ? "" : "<h2>Schemas</h2>" + code_block(shared)),
      fmt::arg("script", kScript));
}

}  // namespace ebb::modules::http_server
