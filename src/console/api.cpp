#include "console/api.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "http/exchange.hpp"
#include "ledger/tree/ids.hpp"
#include "value/text.hpp"

namespace ebb::console {
namespace {

constexpr std::size_t kPageSize = 50;

[[noreturn]] void refuse_request(const std::string& message) {
  throw http::Refusal{400, message, "ERR_CONSOLE_REQUEST"};
}

/// Every field of a request is text. One that is left out reads as empty.
void allow_only(const Value& fields, std::initializer_list<std::string_view> names) {
  if (!fields.is_map()) refuse_request("The request must be a JSON object.");
  for (const auto& [name, value] : fields.as_map()) {
    if (std::ranges::count(names, name.as_string()) == 0)
      refuse_request(fmt::format("This request has no field {}.", to_json(name)));
    if (!value.is_string()) refuse_request(fmt::format("{} must be given once, as text.", to_json(name)));
  }
}

std::string text_of(const Value& field) { return field.is_null() ? "" : to_text(field); }

std::string sole_id(const Value& query) {
  allow_only(query, {"id"});
  return text_of(query["id"]);
}

Value with_exact_integers(const Value& value) {
  constexpr double kLargestExact = 9'007'199'254'740'991;
  switch (value.type()) {
    case Value::Type::Int:
    case Value::Type::Uint:
      return std::abs(value.as_double()) > kLargestExact ? Value{to_text(value)} : value;
    case Value::Type::List: {
      List items;
      for (const Value& item : value.as_list()) items.push_back(with_exact_integers(item));
      return items;
    }
    case Value::Type::Map: {
      Map members;
      for (const auto& [key, member] : value.as_map()) members.set(key, with_exact_integers(member));
      return members;
    }
    default:
      return value;
  }
}

[[noreturn]] void refuse_unknown_call(std::string_view name) {
  throw http::Refusal{404, fmt::format("The console has no call '{}'.", name), "ERR_CONSOLE_REQUEST"};
}

}  // namespace

Value Api::read(std::string_view name, const Value& query) const {
  if (name == "about") {
    allow_only(query, {});
    return about();
  }
  if (name == "scopes") return scopes(query);
  if (name == "scope") return with_exact_integers(books_.show(sole_id(query)));
  if (name == "payloads") return payloads(sole_id(query));
  if (name != "plan") refuse_unknown_call(name);
  require_handlers();
  return with_exact_integers(books_.plan(sole_id(query)));
}

Value Api::change(std::string_view name, const Value& body) const {
  if (name == "reconcile") return reconcile(body);
  if (name != "dismiss" && name != "rollback") refuse_unknown_call(name);
  allow_only(body, {"id", "reason"});
  const std::string id = text_of(body["id"]);
  const std::string reason = text_of(body["reason"]);
  if (name == "dismiss") {
    books_.dismiss(id, reason);
    return Map{};
  }
  require_handlers();
  return Map{{"status", to_string(books_.rollback(id, reason).status)}};
}

Value Api::about() const {
  const ledger::Options& options = core_.options();
  return Map{{"ledger", core_.store().name()},
             {"namespace", options.all_namespaces ? "" : options.name_space},
             {"canRollBack", has_handlers_}};
}

Value Api::scopes(const Value& query) const {
  allow_only(query, {"view", "search", "status", "after"});
  const std::string view = text_of(query["view"]);
  if (view != "attention" && view != "all") refuse_request("The view must be attention or all.");
  const std::string status = text_of(query["status"]);
  const ledger::ListQuery filter{.attention = view == "attention",
                                 .status = ledger::parse_scope_status(status),
                                 .oldest_first = view == "attention",
                                 .after = text_of(query["after"]),
                                 .limit = kPageSize + 1};
  if (!status.empty() && !filter.status) refuse_request(fmt::format("No scope has the status '{}'.", status));

  const std::string text{trim(text_of(query["search"]))};
  const List found = text.empty() ? books_.list(filter) : search(filter, text);
  List page;
  while (page.size() < std::min(found.size(), kPageSize)) page.push_back(found[page.size()]);
  return Map{{"scopes", page}, {"more", found.size() > page.size()}};
}

List Api::search(const ledger::ListQuery& query, const std::string& text) const {
  if (text.find(':') != std::string::npos) return books_.list_by_resource(query, text);
  const std::string tree = ledger::parse_id(text.substr(0, text.find('-'))).tree;
  if (tree.empty()) {
    refuse_request(
        "Search for a resource as type:id, such as order:17, or for the id of a scope or receipt.");
  }
  return books_.list_by_id(query, tree);
}

Value Api::payloads(const std::string& receipt) const {
  const Value report = books_.show(receipt, true);
  if (report["type"] != "receipt") refuse_request("Only a receipt has payloads.");
  Map texts;
  for (const auto& [name, payload] : report["receipts"].as_list()[0]["payloads"].as_map())
    texts.set(name, to_json(payload, 2));
  return texts;
}

Value Api::reconcile(const Value& body) const {
  allow_only(body, {"id", "reason", "outcome", "output"});
  const bool succeeded = body["outcome"] == "succeeded";
  if (!succeeded && body["outcome"] != "failed") refuse_request("The outcome must be succeeded or failed.");
  Resolution resolution{.outcome = succeeded ? Outcome::Succeeded : Outcome::Failed,
                        .reason = text_of(body["reason"])};
  if (const std::string output{trim(text_of(body["output"]))}; !output.empty()) {
    if (!succeeded) refuse_request("Only a change that succeeded has an output.");
    resolution.output = parse_json(output);
  }
  books_.reconcile(text_of(body["id"]), resolution);
  return Map{};
}

void Api::require_handlers() const {
  if (!has_handlers_) refuse_request("A rollback needs the handlers: start the console with --app PATH.");
}

}  // namespace ebb::console
