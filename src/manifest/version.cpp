#include "manifest/version.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "manifest/load.hpp"
#include "value/text.hpp"

namespace ebb::manifest {
namespace {

/// The versions from `lowest` up to but not including `beyond`.
struct VersionRange {
  Version lowest{};
  Version beyond{UINT64_MAX, 0, 0};
};

/// Reads bounds such as `>=0.79.0 <1.0.0`, and nothing else: Telo refuses `^`, `~`, `||` and wildcards.
std::optional<VersionRange> parse_range(std::string_view text) {
  VersionRange range;
  text = trim(text);
  if (text.empty()) return std::nullopt;
  while (!text.empty()) {
    const bool lower = text.starts_with('>');
    if (!lower && !text.starts_with('<')) return std::nullopt;
    const bool inclusive = text.substr(1).starts_with('=');
    text = trim(text.substr(inclusive ? 2 : 1));
    const auto word = text.substr(0, text.find(' '));
    auto bound = parse_version(word);
    if (!bound) return std::nullopt;
    if (lower != inclusive) ++bound->back();
    if (lower) {
      range.lowest = std::max(range.lowest, *bound);
    } else {
      range.beyond = std::min(range.beyond, *bound);
    }
    text = trim(text.substr(word.size()));
  }
  return range;
}

Diagnostic& report_invalid_requires(Diagnostics& diagnostics, const Node& node, std::string message) {
  return diagnostics.error("REQUIRES_INVALID", node.position, std::move(message));
}

std::optional<VersionRange> read_range(const Node& node, Diagnostics& diagnostics) {
  const auto range = parse_range(node.text());
  if (!range) {
    const auto version =
        node.text().substr(std::min(node.text().size(), node.text().find_first_not_of("^~=")));
    report_invalid_requires(diagnostics, node,
                            fmt::format("'{}' is not a range of versions: only >=, >, <= and < with a full "
                                        "version are allowed. Write '>={}' instead",
                                        node.path(), parse_version(version) ? version : kTeloVersion));
  } else if (range->lowest >= range->beyond) {
    report_invalid_requires(diagnostics, node, fmt::format("'{}' admits no version", node.path()));
    return std::nullopt;
  }
  return range;
}

void check_other_axes(const Node& block, Diagnostics& diagnostics) {
  for (const Node* axis : block.children) {
    if (axis->key == "telo") continue;
    if (axis->key != "host" || !axis->is_map()) {
      report_invalid_requires(diagnostics, *axis, fmt::format("'{}' is not a known axis", axis->path()))
          .with_help("write 'telo', or 'host' with a map under it");
      continue;
    }
    // Node.js only runs JavaScript controllers, which are refused on their own account.
    for (const Node* host : axis->children) {
      if (host->key == "node") {
        read_range(*host, diagnostics);
      } else {
        report_invalid_requires(diagnostics, *host,
                                fmt::format("'{}' is not a known host axis", host->path()));
      }
    }
  }
}

}  // namespace

std::optional<Version> parse_version(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  text = text.substr(0, text.find_first_of("-+"));
  Version version{};
  const char* next = text.data();
  const char* const end = text.data() + text.size();
  for (auto& part : version) {
    if (&part != version.data()) {
      if (next == end || *next != '.') return std::nullopt;
      ++next;
    }
    const auto result = std::from_chars(next, end, part);
    if (result.ec != std::errc{}) return std::nullopt;
    next = result.ptr;
  }
  return next == end ? std::optional{version} : std::nullopt;
}

bool check_requirements(const Module& module, Diagnostics& diagnostics) {
  const Node* block = module.document->find("requires");
  if (!block) return true;
  if (!block->is_map()) {
    report_invalid_requires(diagnostics, *block, "'requires' must be a mapping, as in {telo: \">=0.79.0\"}");
    return true;
  }
  if (const Node* telo = block->find("telo")) {
    const auto range = read_range(*telo, diagnostics);
    const auto ours = *parse_version(kTeloVersion);
    if (range && (ours < range->lowest || ours >= range->beyond)) {
      diagnostics
          .error("MODULE_REQUIRES_NEWER_RUNTIME", telo->position,
                 fmt::format("module '{}' requires telo '{}', and Ebb reads the manifests of Telo {}",
                             module.name, telo->text(), kTeloVersion))
          .with_help("upgrade Ebb, or use a version of the module that accepts this one");
      return false;
    }
  }
  check_other_axes(*block, diagnostics);
  return true;
}

}  // namespace ebb::manifest
