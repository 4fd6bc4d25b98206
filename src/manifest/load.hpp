// Reads a manifest and all that it imports. It runs nothing and uses no network.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "manifest/diagnostic.hpp"
#include "manifest/graph.hpp"

namespace ebb::manifest {

/// The generation of Telo's manifest language that we read; what `requires.telo` is compared with.
inline constexpr std::string_view kTeloVersion = "0.81.0";

inline constexpr std::size_t kMaxFileBytes = std::size_t{32} << 20;
/// Lists and maps inside one another.
inline constexpr std::size_t kMaxYamlNesting = 128;
/// Scalars, lists and maps in all the files together.
inline constexpr std::size_t kMaxNodes = 2'000'000;
/// Nodes that the aliases of one file may expand to.
inline constexpr std::size_t kMaxAliasNodes = 200'000;
/// Libraries that import one another, kinds that extend one another, and types that do.
inline constexpr std::size_t kMaxChainLength = 64;
/// Imports of a module, counting those of each library once for every time that it is imported.
inline constexpr std::size_t kMaxImports = 10'000;

/// The libraries that `ebb:NAME` and `oci://ghcr.io/telorun/NAME@VERSION` name: the text of each one's
/// module.yaml, by NAME. Ours and an embedding program's are alike. Only those imported are parsed.
using Catalogue = std::map<std::string, std::string_view, std::less<>>;

struct Loaded {
  Graph graph;
  /// Their positions point into `graph`.
  Diagnostics diagnostics;
};

/// `path` is a file, or a folder with a telo.yaml. A fault in the manifest is a diagnostic, never a throw.
Loaded load(const std::filesystem::path& path, const Catalogue& catalogue);

/// The same, with `text` taken for the content of the file `path`.
Loaded load_text(std::string text, const std::filesystem::path& path, const Catalogue& catalogue);

}  // namespace ebb::manifest
