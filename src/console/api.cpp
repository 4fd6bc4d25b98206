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
  if (name == "workers") {
    allow_only(query, {});
    return core_ ? Map{{"workers", books().workers()}} : Map{};
  }
  if (name == "totals") return totals(query);
  if (name == "group") return group(query);
  if (name == "preview") return preview(sole_id(query));
  if (name == "scopes") return scopes(query);
  if (name == "scope") return scope(sole_id(query));
  if (name == "runs") return runs(query);
  if (name == "run") return run(sole_id(query));
  if (name == "run-payloads") return run_payloads(query);
  if (name == "payloads") return payloads(sole_id(query));
  if (name != "plan") refuse_unknown_call(name);
  const auto handlers = has_handlers_ ? ledger::Handlers::Here : ledger::Handlers::Elsewhere;
  return with_exact_integers(books().plan(sole_id(query), Conflict::Fail, handlers));
}

Value Api::change(std::string_view name, const Value& body) const {
  if (name == "reconcile") return reconcile(body);
  if (name == "group") return change_group(body);
  if (name == "outputs") return split_outputs(body);
  if (name == "dismiss") return dismiss(body);
  if (name == "rollback") return roll_back(body);
  if (name != "cancel" && name != "retry") refuse_unknown_call(name);
  allow_only(body, {"id", "reason"});
  if (name == "cancel") journals().cancel(text_of(body["id"]), text_of(body["reason"]));
  if (name == "retry") journals().retry(text_of(body["id"]), text_of(body["reason"]));
  return Map{};
}

Value Api::dismiss(const Value& body) const {
  allow_only(body, {"id", "reason", "fingerprint"});
  books().dismiss(text_of(body["id"]), text_of(body["reason"]), text_of(body["fingerprint"]));
  return Map{};
}

Value Api::roll_back(const Value& body) const {
  allow_only(body, {"id", "reason", "fingerprint", "conflict"});
  const std::string id = text_of(body["id"]);
  const std::string reason = text_of(body["reason"]);
  const std::string fingerprint = text_of(body["fingerprint"]);
  const std::string asked = text_of(body["conflict"]);
  if (!asked.empty() && asked != "force") refuse_request("The conflict must be force, or be left out.");
  const Conflict conflict = asked.empty() ? Conflict::Fail : Conflict::Force;
  const std::optional<RollbackResult> result =
      has_handlers_ ? runs_.roll_back(id, reason, conflict, fingerprint).result
                    : books().request_rollback(id, reason, conflict, fingerprint);
  return Map{{"status", result ? to_string(result->status) : "left_to_worker"}};
}

Value Api::about() const {
  List names;
  for (const modules::durable_local::Store* journal : runs_.journals()) names.push_back(journal->name());
  const bool has_one_namespace = core_ && !core_->options().all_namespaces;
  return Map{{"ledger", core_ ? core_->store().name() : ""},
             {"journals", names},
             {"namespace", has_one_namespace ? core_->options().name_space : ""},
             {"hasHandlers", has_handlers_}};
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
  std::vector<ledger::Head> found;
  if (core_) found = text.empty() ? books().heads(filter) : search(filter, text);
  const bool has_more = found.size() > kPageSize;
  if (has_more) found.resize(kPageSize);
  Map answer{{"scopes", core_ ? overview().rows(found) : List{}}, {"more", has_more}};
  if (filter.attention && text.empty() && status.empty() && filter.after.empty())
    answer.set("held", held_runs_that_the_ledger_lacks());
  return answer;
}

Value Api::scope(const std::string& id) const {
  Map report = books().show(id).into_map();
  const Value root = *report.find("root");
  report.set("workers", books().workers(to_text(root["namespace"])));
  if (root["kind"] == "run") {
    if (Value its_run = runs_.run_of(id); !its_run.is_null()) report.set("run", std::move(its_run));
  }
  return with_exact_integers(report);
}

std::vector<ledger::Head> Api::search(const ledger::ListQuery& query, const std::string& text) const {
  const std::string tree = ledger::parse_id(text.substr(0, text.find('-'))).tree;
  std::vector<ledger::Head> found;
  if (!tree.empty()) found = books().heads_by_id(query, tree);
  return found.empty() ? books().heads_by_resource(query, text) : found;
}

Value Api::payloads(const std::string& receipt) const {
  const Value report = books().show(receipt, true);
  if (report["type"] != "receipt") refuse_request("Only a receipt has payloads.");
  return payload_texts(report["receipts"].as_list()[0]["payloads"]);
}

Value Api::reconcile(const Value& body) const {
  allow_only(body, {"id", "reason", "outcome", "output"});
  Resolution resolution{.outcome = outcome_of(body["outcome"]), .reason = text_of(body["reason"])};
  const std::string output{trim(text_of(body["output"]))};
  if (!output.empty()) {
    if (resolution.outcome != Outcome::Succeeded)
      refuse_request("Only a change that succeeded has an output.");
    resolution.output = parse_json(output);
  }
  books().reconcile(text_of(body["id"]), resolution,
                    output.empty() ? ledger::NullOutput::Omitted : ledger::NullOutput::Given);
  return Map{};
}

ledger::Core& Api::core() const {
  if (!core_) refuse_request("This console has no ledger: start it with --ledger.");
  return *core_;
}

ledger::Overview& Api::overview() const {
  core();
  return *overview_;
}

}  // namespace ebb::console
