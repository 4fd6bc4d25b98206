#include "manifest/handed_keys.hpp"

#include <algorithm>
#include <list>

#include <fmt/format.h>

#include "manifest/resource_zones.hpp"

namespace ebb::manifest {
namespace {

/// A template may be made of itself, which is reported elsewhere.
constexpr std::size_t kMostHandlerLayers = 256;

const Node* key_annotation_of(const Kind& kind) {
  const Node* schema = kind.document->find("schema");
  return schema ? schema->find(kTakesKey) : nullptr;
}

/// Follows `self.x` out to the config that gives it.
bool gives_field(const WrittenConfig& config, std::string_view field) {
  const Node* node = config.root->at(field);
  if (!node) return false;
  const auto forwarded = config.self ? node->self_path() : std::nullopt;
  if (forwarded) return gives_field(*config.self, fmt::to_string(fmt::join(*forwarded, "/")));
  return !node->is_constant || !node->value.is_null();
}

const Resource* invoked_part_of(const Kind& kind) {
  const auto found = std::ranges::find(kind.delegates, Kind::Delegate::Verb::Invoke, &Kind::Delegate::verb);
  return found == kind.delegates.end() ? nullptr : found->target;
}

}  // namespace

std::optional<bool> hands_key(const Node& slot) {
  const Node* annotation = slot.field->keyword(kHandsKey);
  if (!annotation) return false;
  const Node* decides = annotation->is_string() ? slot.parent->find(annotation->text()) : annotation;
  if (!decides) return false;
  if (decides->is_computed()) return std::nullopt;
  return !decides->is_constant || (!decides->value.is_null() && decides->value != Value{false});
}

std::optional<std::string> why_key_is_refused(const Resource& handler) {
  const Resource* called = &handler;
  const auto subject = [&] {
    return called == &handler ? handler.describe()
                              : fmt::format("{}, which {} calls,", called->describe(), handler.describe());
  };
  std::list<WrittenConfig> layers{{handler.config, nullptr}};
  for (const Kind* kind = handler.kind; kind && layers.size() < kMostHandlerLayers;) {
    if (const Node* annotation = key_annotation_of(*kind)) {
      const std::string_view own = annotation->text_of("insteadOf");
      if (own.empty() || !gives_field(layers.back(), own)) return std::nullopt;
      return fmt::format("{} is handed a key here, so it cannot have a `{}` of its own: remove that field",
                         subject(), own);
    }
    if (const Resource* part = invoked_part_of(*kind)) {
      layers.push_back({part->config, &layers.back()});
      called = part;
      kind = part->kind;
    } else if (kind->body || !kind->controllers.empty()) {
      break;
    } else {
      if (kind->base) layers.push_back({kind->base, &layers.back()});
      kind = kind->parent;
    }
  }
  return fmt::format(
      "{} cannot take the key that it is handed here: make the handler a boundary or a workflow, and call "
      "this from its steps",
      subject());
}

}  // namespace ebb::manifest
