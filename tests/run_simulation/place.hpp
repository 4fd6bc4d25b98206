// A place is where in which run something happens, whatever the release: the run's id, then the name of each
// step and the number of each item or turn on the way there, as in `r1/each2/0/charge3`. It is the input of
// each call, and the token of each wait.
#pragma once

#include <string>
#include <string_view>

namespace ebb::simulation::runs {

inline std::string run_of(std::string_view place) { return std::string{place.substr(0, place.find('/'))}; }

inline std::string_view step_name_of(std::string_view place) { return place.substr(place.rfind('/') + 1); }

/// The place of the workflow's own step that it is in.
inline std::string_view outermost_of(std::string_view place) {
  return place.substr(0, place.find('/', place.find('/') + 1));
}

inline bool is_within(std::string_view place, std::string_view around) {
  return place.starts_with(around) && (place.size() == around.size() || place[around.size()] == '/');
}

}  // namespace ebb::simulation::runs
