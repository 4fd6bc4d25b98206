// Bodies of the type application/x-www-form-urlencoded, with nesting in brackets: `card[number]=4242`.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "ebb/value.hpp"

namespace ebb::http {

inline constexpr std::string_view kFormType = "application/x-www-form-urlencoded";
inline constexpr std::size_t kMostFormFields = 10'000;
/// Pairs of brackets in one name.
inline constexpr std::size_t kMostFormDepth = 32;

/// Every leaf is text.
///
///   a=1&a=2    a[]=1&a[]=2    a[0]=1&a[1]=2     {a: [1, 2]}
///   a[b][c]=1                                   {a: {b: {c: 1}}}
///   a[7]=1                                      {a: {"7": 1}}
///   a[][b]=1&a[][c]=2&a[][b]=3                  {a: [{b: 1, c: 2}, {b: 3}]}
///   a[b=1                                       {"a[b": 1}
///
/// So indices make a list only if none is missing, and after `[]` a name that repeats begins an item.
/// Throws ERR_FORM_INVALID, with a message for the sender: past a limit, for what is not UTF-8, and for a
/// name that is given two shapes, as in `a=1&a[b]=2`.
Map parse_form(std::string_view body);

/// Writes maps and lists in brackets, with indices. Null is written as empty text, and an
/// empty list or map not at all. Throws ERR_HTTP_BODY_INVALID for a stream, and for an inner name that is
/// empty or has a bracket, which no reader could tell from nesting.
std::string format_form(const Map& fields);

}  // namespace ebb::http
