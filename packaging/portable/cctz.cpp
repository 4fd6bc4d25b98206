// Debian has no static cctz, but its static Abseil holds the same library under another namespace. These are
// the functions of cctz that Ebb calls, each passed on to that copy. A call of any other fails to link.
#include <bit>

#include <absl/time/internal/cctz/include/cctz/time_zone.h>
#include <cctz/time_zone.h>

namespace {

namespace abseil = absl::time_internal::cctz;

// A zone is one pointer in both, which only Abseil's functions ever follow.
abseil::time_zone to_abseil(cctz::time_zone zone) { return std::bit_cast<abseil::time_zone>(zone); }
cctz::time_zone from_abseil(abseil::time_zone zone) { return std::bit_cast<cctz::time_zone>(zone); }

template <typename To, typename From>
To same_reading(const From& time) {
  return To{time.year(), time.month(), time.day(), time.hour(), time.minute(), time.second()};
}

}  // namespace

namespace cctz {

time_zone utc_time_zone() { return from_abseil(abseil::utc_time_zone()); }

time_zone fixed_time_zone(const seconds& offset) { return from_abseil(abseil::fixed_time_zone(offset)); }

bool load_time_zone(const std::string& name, time_zone* tz) {
  abseil::time_zone zone;
  const bool is_loaded = abseil::load_time_zone(name, &zone);
  *tz = from_abseil(zone);
  return is_loaded;
}

time_zone::absolute_lookup time_zone::lookup(const time_point<seconds>& tp) const {
  const auto found = to_abseil(*this).lookup(tp);
  return {same_reading<civil_second>(found.cs), found.offset, found.is_dst, found.abbr};
}

time_zone::civil_lookup time_zone::lookup(const civil_second& cs) const {
  const auto found = to_abseil(*this).lookup(same_reading<abseil::civil_second>(cs));
  return {static_cast<civil_lookup::civil_kind>(found.kind), found.pre, found.trans, found.post};
}

std::string detail::format(const std::string& pattern, const time_point<seconds>& instant,
                           const femtoseconds& fraction, const time_zone& zone) {
  return abseil::detail::format(pattern, instant, fraction, to_abseil(zone));
}

bool detail::parse(const std::string& pattern, const std::string& text, const time_zone& zone,
                   time_point<seconds>* instant, femtoseconds* fraction, std::string* err) {
  return abseil::detail::parse(pattern, text, to_abseil(zone), instant, fraction, err);
}

}  // namespace cctz
