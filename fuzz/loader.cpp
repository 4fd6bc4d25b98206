// Any text loads, passes through every check and has its diagnostics printed, with nothing thrown.
#include <filesystem>
#include <initializer_list>
#include <utility>

#include "check/check.hpp"
#include "check/render.hpp"
#include "fuzz/target.hpp"

namespace ebb::fuzzing {
namespace {

manifest::Catalogue embedded_catalogue() {
  manifest::Catalogue catalogue;
  for (const auto& [path, text] : std::initializer_list<std::pair<std::string_view, std::string_view>>{
#include "module_manifests.inc"
       }) {
    catalogue.emplace(std::filesystem::path{path}.parent_path().filename().string(), text);
  }
  return catalogue;
}

}  // namespace

void fuzz(std::string_view input) {
  static const manifest::Catalogue catalogue = embedded_catalogue();
  manifest::Loaded loaded = manifest::load_text(std::string{input}, "absent/telo.yaml", catalogue);
  check::run_passes(loaded);
  for (const manifest::Diagnostic& diagnostic : loaded.diagnostics) {
    require(check::render(diagnostic, false).find(diagnostic.code) != std::string::npos,
            "a diagnostic shows its code");
  }
}

}  // namespace ebb::fuzzing
