#include "console/api.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "console/calls.hpp"
#include "http/exchange.hpp"
#include "ledger/tree/ids.hpp"
#include "value/text.hpp"

namespace ebb::console {
namespace {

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
  if (name == "scope") return scope(sole_id(query));
  if (name == "runs") return runs(query);
  if (name == "run") return run(sole_id(query));
  if (name == "run-payloads") return run_payloads(query);
  if (name == "payloads") return payloads(sole_id(query));
  if (name != "plan") refuse_unknown_call(name);
  require_handlers();
  return with_exact_integers(books().plan(sole_id(query)));
}

Value Api::change(std::string_view name, const Value& body) const {
  if (name == "reconcile") return reconcile(body);
  if (name != "dismiss" && name != "rollback" && name != "cancel" && name != "retry")
    refuse_unknown_call(name);
  allow_only(body, {"id", "reason"});
  const std::string id = text_of(body["id"]);
  const std::string reason = text_of(body["reason"]);
  if (name == "rollback") {
    require_handlers();
    return Map{{"status", to_string(runs_.roll_back(id, reason).result.status)}};
  }
  if (name == "dismiss") books().dismiss(id, reason);
  if (name == "cancel") journals().cancel(id, reason);
  if (name == "retry") journals().retry(id, reason);
  return Map{};
}

Value Api::about() const {
  List names;
  for (const modules::durable_local::Store* journal : runs_.journals()) names.push_back(journal->name());
  const bool has_one_namespace = core_ && !core_->options().all_namespaces;
  return Map{{"ledger", core_ ? core_->store().name() : ""},
             {"journals", names},
             {"namespace", has_one_namespace ? core_->options().name_space : ""},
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
  List found;
  if (core_) found = text.empty() ? books().list(filter) : search(filter, text);
  List page;
  while (page.size() < std::min(found.size(), kPageSize)) page.push_back(found[page.size()]);
  Map answer{{"scopes", page}, {"more", found.size() > page.size()}};
  if (filter.attention && text.empty() && status.empty() && filter.after.empty())
    answer.set("held", held_runs_that_the_ledger_lacks());
  return answer;
}

Value Api::scope(const std::string& id) const {
  Map report = books().show(id).into_map();
  if (const Value root = *report.find("root"); root["kind"] == "run") {
    if (Value its_run = runs_.run_of(id); !its_run.is_null()) report.set("run", std::move(its_run));
  }
  return with_exact_integers(report);
}

List Api::search(const ledger::ListQuery& query, const std::string& text) const {
  if (text.find(':') != std::string::npos) return books().list_by_resource(query, text);
  const std::string tree = ledger::parse_id(text.substr(0, text.find('-'))).tree;
  if (tree.empty()) {
    refuse_request(
        "Search for a resource as type:id, such as order:17, or for the id of a scope or receipt.");
  }
  return books().list_by_id(query, tree);
}

Value Api::payloads(const std::string& receipt) const {
  const Value report = books().show(receipt, true);
  if (report["type"] != "receipt") refuse_request("Only a receipt has payloads.");
  return payload_texts(report["receipts"].as_list()[0]["payloads"]);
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
  books().reconcile(text_of(body["id"]), resolution);
  return Map{};
}

ledger::Operator Api::books() const {
  if (!core_) refuse_request("This console has no ledger: start it with --ledger.");
  return ledger::Operator{*core_};
}

void Api::require_handlers() const {
  if (!has_handlers_) refuse_request("A rollback needs the handlers: start the console with --app PATH.");
}

}  // namespace ebb::console
