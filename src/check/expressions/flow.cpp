#include <fmt/format.h>

#include "check/expressions/site.hpp"

namespace ebb::check {
namespace {

cel::TypeSet kinds_that_fit(const cel::Type& schema, manifest::Timing timing) {
  cel::TypeSet kinds = schema.kinds;
  if ((kinds & cel::kInt) != 0) kinds |= cel::kUint;
  if ((kinds & cel::kString) != 0) {
    kinds |= cel::kTimestamp | cel::kDuration | cel::kBytes;
    // A controller spells these itself, in a header for one.
    if (timing == manifest::Timing::Call) kinds |= cel::kNumber | cel::kBool;
  }
  return kinds;
}

/// In JSON Schema's words, as the field's own schema has it.
std::string expected_by(const manifest::Node& node, const cel::Type& schema) {
  if (!schema.brand.empty()) return schema.brand;
  const manifest::Node* type = node.field->keyword("type");
  return type && type->is_string() ? std::string{type->text()} : cel::describe(schema.kinds);
}

/// The member of `holder` that allows further attempts. Null if there is none.
const manifest::Node* find_retry(const manifest::Node& holder) {
  for (const manifest::Node* member : holder.children) {
    const manifest::Node* attempts = member->field->is_fragment("RetryAttempts") ? member : nullptr;
    if (member->field->is_fragment("RetryPolicy")) attempts = member->find("attempts");
    if (attempts && attempts->value.is_number() && attempts->value.as_double() > 0) return member;
  }
  return nullptr;
}

bool is_value_type(const cel::Type& type) {
  return type.kinds == cel::kStream || type.kinds == cel::kBytes || !type.brand.empty();
}

}  // namespace

void check_field_type(const Site& site, const cel::Verdict& verdict, const cel::Type& schema,
                      bool compare_declared) {
  const cel::TypeSet fitting = kinds_that_fit(schema, site.node.timing);
  const std::string brand = verdict.named ? verdict.named->brand : "";
  const bool brands_differ = !brand.empty() && !schema.brand.empty() && brand != schema.brand;
  if (brands_differ || (verdict.kinds & fitting) == 0) {
    site.diagnostics
        .error("CEL_TYPE_ERROR", site.node.position,
               fmt::format("{}: CEL at '{}' returns '{}' but the field expects '{}'", site.owner,
                           site.node.path(), brand.empty() ? cel::describe(verdict.kinds) : brand,
                           expected_by(site.node, schema)))
        .with_help(brands_differ ? "use a port declared with that protocol"
                                 : "convert the result, with string(), int() or double()");
    return;
  }
  if (!compare_declared || !verdict.named) return;
  cel::Type wanted = schema;
  wanted.kinds = fitting;
  if (const auto conflict = cel::find_conflict(*verdict.named, wanted)) {
    site.diagnostics
        .error("CEL_TYPE_ARGUMENT_MISMATCH", site.node.position,
               site.describe("the type arguments of its value disagree with the field's: " + *conflict))
        .with_help("convert the value first, or correct the type that declares it");
  }
}

void check_argument(const Site& site, const cel::Type& produced, const manifest::Node& call,
                    GraphTypes& types) {
  const manifest::Resource& target = *call.reference.target;
  const cel::Type* wanted = types.of_contract(target.input_type).field(site.node.key);
  if (!wanted || !is_value_type(produced)) return;
  const manifest::Node* own_retry = find_retry(*call.parent);
  const manifest::Node* retry = own_retry ? own_retry : find_retry(*target.config);
  if (retry && produced.kinds == cel::kStream) {
    site.diagnostics
        .error(
            "LIVE_VALUE_RETRIED", site.node.position,
            site.describe(fmt::format("'{}' is a live value, which can be read only once, but the {}'s `{}` "
                                      "re-attempts the call",
                                      site.node.key, own_retry ? "step" : "target", retry->key)))
        .with_note(retry->position, "the attempts are allowed here")
        .with_help("collect the stream into a value first, or drop the retry");
  } else if (const auto conflict =
                 is_value_type(*wanted) ? cel::find_conflict(produced, *wanted) : std::nullopt) {
    site.diagnostics
        .error("CEL_TYPE_ARGUMENT_MISMATCH", site.node.position,
               site.describe(fmt::format("it flows into {} with disagreeing type arguments: {}",
                                         target.describe(), *conflict)))
        .with_help("pass it through an encoder or a decoder that gives what the target takes");
  }
}

}  // namespace ebb::check
