#include "modules/http-dispatch/negotiation.hpp"

#include <charconv>
#include <utility>
#include <vector>

#include "http/headers.hpp"

namespace ebb::modules::http_dispatch {
namespace {

constexpr std::string_view kAnyType = "*/*";

struct MediaRange {
  std::string type;
  double quality = 1;
};

std::vector<MediaRange> parse_accept(std::string_view accept) {
  std::vector<MediaRange> ranges;
  for (const std::string_view item : http::split_list(accept)) {
    MediaRange& range = ranges.emplace_back(MediaRange{http::media_type(item)});
    for (const std::string_view parameter : http::split_list(item, ';')) {
      if (parameter.starts_with("q=") || parameter.starts_with("Q=")) {
        std::from_chars(parameter.begin() + 2, parameter.end(), range.quality);
      }
    }
  }
  return ranges;
}

/// Zero if the range does not cover the type.
int specificity(std::string_view range, std::string_view type) {
  if (range == type) return 3;
  if (range == kAnyType) return 1;
  return range.ends_with("/*") && type.starts_with(range.substr(0, range.size() - 1)) ? 2 : 0;
}

double quality_of(std::string_view type, const std::vector<MediaRange>& ranges) {
  if (type == kAnyType) return 1;
  std::pair<int, double> closest{0, 0};
  for (const MediaRange& range : ranges) {
    if (const int rank = specificity(range.type, type)) closest = std::max(closest, {rank, range.quality});
  }
  return closest.second;
}

}  // namespace

std::optional<std::size_t> negotiate(std::span<const std::string> offers, std::string_view accept) {
  if (accept.empty() || accept == kAnyType) return 0;
  const std::vector<MediaRange> ranges = parse_accept(accept);
  std::optional<std::size_t> best;
  double best_quality = 0;
  for (std::size_t index = 0; index < offers.size(); ++index) {
    if (const double quality = quality_of(offers[index], ranges); quality > best_quality) {
      best = index;
      best_quality = quality;
    }
  }
  return best;
}

}  // namespace ebb::modules::http_dispatch
