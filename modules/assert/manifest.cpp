// Assert.Manifest: what `ebb check` says of another manifest.
#include <algorithm>

#include <fmt/format.h>

#include "io/fiber.hpp"
#include "kernel/host.hpp"
#include "modules/assert/assertion.hpp"

namespace ebb::modules::assert {
namespace {

using manifest::Diagnostic;
using manifest::Severity;

std::string_view severity_word(Severity severity) {
  return severity == Severity::Error ? "error" : "warning";
}

struct ExpectedDiagnostic {
  Severity severity;
  /// Its `code`, `message` and `fix`, each of which may be absent.
  Value fields;

  bool is_met_by(const Diagnostic& diagnostic) const {
    const auto holds = [](const std::string& text, const Value& part) {
      return part.is_null() || (!text.empty() && text.find(part.as_string()) != std::string::npos);
    };
    return diagnostic.severity == severity &&
           (fields["code"].is_null() || fields["code"].as_string() == diagnostic.code) &&
           holds(diagnostic.message, fields["message"]) && holds(diagnostic.fix, fields["fix"]);
  }
};

class Manifest final : public DeclaredAssertion {
 public:
  explicit Manifest(ResourceContext& ctx) : source_{ctx.resolve_path(ctx.config()["source"].text())} {
    const Config expect = ctx.config()["expect"];
    for (const Config& error : expect["errors"].items())
      expected_.push_back({Severity::Error, error.value()});
    if (const Config load_error = expect["loadError"]) {
      expected_.push_back({Severity::Error, Map{{"message", load_error.value()}}});
    }
    must_be_valid_ = expected_.empty();
    for (const Config& warning : expect["warnings"].items()) {
      expected_.push_back({Severity::Warning, warning.value()});
    }
  }

 private:
  Faults judge(ResourceContext& ctx) const override {
    const kernel::Modules& modules = kernel::Host::of(ctx).modules();
    Faults faults;
    io::run_blocking([&] { faults = compare(modules.check(source_).diagnostics); });
    return faults;
  }

  Faults compare(const manifest::Diagnostics& diagnostics) const {
    Faults faults;
    if (must_be_valid_ && diagnostics.has_errors()) faults.emplace_back("expected no errors");
    for (const ExpectedDiagnostic& expected : expected_) {
      const auto meets = [&expected](const Diagnostic& diagnostic) { return expected.is_met_by(diagnostic); };
      if (std::ranges::any_of(diagnostics, meets)) continue;
      faults.push_back(fmt::format("expected the {} {}, which was not found",
                                   severity_word(expected.severity), show(expected.fields)));
    }
    if (faults.empty()) return faults;
    faults.push_back(fmt::format("{} gives{}", source_, diagnostics.empty() ? " no diagnostics" : ":"));
    for (const Diagnostic& diagnostic : diagnostics) {
      faults.push_back(fmt::format("  {}[{}]: {}", severity_word(diagnostic.severity), diagnostic.code,
                                   diagnostic.message));
    }
    return faults;
  }

  std::string source_;
  std::vector<ExpectedDiagnostic> expected_;
  bool must_be_valid_ = false;
};

}  // namespace

void add_manifest(Registry& registry) { registry.add_controller<Manifest>("assert/Manifest"); }

}  // namespace ebb::modules::assert
