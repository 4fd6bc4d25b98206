#include <cctype>

#include "kernel/modules.hpp"
#include "modules/crud/model.hpp"
#include "modules/http-server/site.hpp"
#include "modules/sql-repository/table_rows.hpp"

namespace ebb::modules::crud {
namespace {

using http_dispatch::json_response;
using http_server::RequestSchema;
using http_server::Visit;

sql_repository::TableRows rows_of(const Config& config, const Model& model) {
  auto& connection = config["connection"].ref().as<sql::Connection>();
  const Config table = config["table"] ? config["table"] : config["plural"];
  return {connection, sql_repository::table_named_by(table, connection.dialect()), model.columns()};
}

Value id_schema(const std::string& parameter) {
  return Map{{"type", "object"},
             {"required", List{parameter}},
             {"properties", Map{{parameter, Map{{"type", "integer"}}}}}};
}

std::string capitalised(std::string word) {
  if (!word.empty()) word.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(word.front())));
  return word;
}

http::Response not_found() { return json_response(404, Map{{"error", "not_found"}}); }

class Resource final : public Controller, public http_server::Mount {
 public:
  explicit Resource(ResourceContext& ctx)
      : singular_{ctx.config()["singular"].text()},
        plural_{ctx.config()["plural"].text()},
        id_parameter_{ctx.config()["idParam"].text(singular_ + "Id")},
        model_{ctx.config()["model"]},
        rows_{rows_of(ctx.config(), model_)},
        path_schema_{"params", id_schema(id_parameter_)},
        new_row_schema_{"body", model_.strict()},
        change_schema_{"body", model_.partial()} {}

  void attach(http_server::MountPoint& point) const override {
    const std::string all = point.prefix().empty() ? "/" : point.prefix();
    const std::string one = point.prefix() + "/{" + id_parameter_ + "}";
    const Map::Entry id{"params", id_schema(id_parameter_)};
    point.add("GET", all, serving(&Resource::list), operation("list", plural_, {}, {200}));
    point.add("GET", one, serving(&Resource::get), operation("get", singular_, {id}, {200, 404}));
    point.add("POST", all, serving(&Resource::create),
              operation("create", singular_, {{"body", model_.whole()}}, {201}));
    point.add("PUT", one, serving(&Resource::update),
              operation("update", singular_, {id, {"body", model_.partial()}}, {200, 404}));
    point.add("DELETE", one, serving(&Resource::remove), operation("delete", singular_, {id}, {204, 404}));
  }

 private:
  struct Request {
    Value parameters;
    Value body;
  };

  http_server::Serve serving(http::Response (Resource::*answer)(const Request&) const) const {
    return [this, answer](Visit& visit) {
      const Request request{visit.parameters, visit.site().body_parsers().parse(visit).value_or(nullptr)};
      visit.respond((this->*answer)(request));
    };
  }

  /// For the OpenAPI document, in the form of describe_operation().
  Value operation(const std::string& verb, const std::string& noun, Map schemas,
                  std::initializer_list<int> statuses) const {
    schemas.set("notes", Map{{"operationId", verb + capitalised(noun)},
                             {"summary", capitalised(verb) + (verb == "list" ? " " : " a ") + noun},
                             {"tags", List{plural_}}});
    List outcomes;
    for (const int status : statuses) {
      outcomes.push_back(status == 204 ? Map{{"status", status}}
                                       : Map{{"status", status}, {"type", "application/json"}});
    }
    schemas.set("outcomes", outcomes);
    return schemas;
  }

  Map row_filter(const Request& request) const {
    return {{"id", path_schema_.admit(request.parameters)[id_parameter_]}};
  }

  http::Response list(const Request&) const { return json_response(200, rows_.select({})); }

  http::Response get(const Request& request) const {
    const List found = rows_.select(row_filter(request));
    return found.empty() ? not_found() : json_response(200, found[0]);
  }

  http::Response create(const Request& request) const {
    const Value row = new_row_schema_.admit(request.body);
    rows_.insert(row.as_map());
    return json_response(201, row);
  }

  http::Response update(const Request& request) const {
    const Map filter = row_filter(request);
    const Map change = change_schema_.admit(request.body).into_map();
    const bool exists = change.empty() ? !rows_.select(filter).empty() : rows_.update(change, filter) > 0;
    return exists ? json_response(200, change) : not_found();
  }

  http::Response remove(const Request& request) const {
    return rows_.remove(row_filter(request)) > 0 ? http::Response{.status = 204} : not_found();
  }

  std::string singular_;
  std::string plural_;
  std::string id_parameter_;
  Model model_;
  sql_repository::TableRows rows_;
  RequestSchema path_schema_;
  RequestSchema new_row_schema_;
  RequestSchema change_schema_;
};

}  // namespace

void install(kernel::Modules& modules) { modules.add_controller<Resource>("crud/Resource"); }

}  // namespace ebb::modules::crud
