// Short digests, by which two versions of a workflow's steps are told apart.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "ebb/value.hpp"

namespace ebb::modules::durable_local {

std::string short_hash_of(std::string_view bytes);
/// The order of a map's members makes no difference.
std::string digest_of(const Value& value);

struct LinkedText {
  std::string text;
  /// The places, in the same list, of the texts that it takes in.
  std::vector<std::size_t> includes{};
};

/// For each, a digest of it and of all that it includes, however deep. Those that lead into a cycle take in
/// one another.
std::vector<std::string> deep_digests_of(const std::vector<LinkedText>& texts);

}  // namespace ebb::modules::durable_local
