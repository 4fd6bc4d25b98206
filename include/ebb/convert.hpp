// C++ types as values, and back.
//
// Numbers, strings, optionals, vectors, maps with string keys, and structs and enumerations described with
// Boost.Describe convert by themselves. For any other type, declare these two beside it:
//
//   ebb::Value to_value(const Money& money);
//   void from_value(const ebb::Value& value, Money& money);
#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

#include <boost/describe.hpp>
#include <boost/mp11/algorithm.hpp>

#include "ebb/error.hpp"
#include "ebb/value.hpp"

namespace ebb {

/// The input, output or capture of an effect that has none.
using Nothing = std::monostate;

namespace detail {

template <class T>
concept HasOwnConversion = requires(T item, const Value& value) {
  { to_value(std::as_const(item)) } -> std::convertible_to<Value>;
  from_value(value, item);
};
template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;
template <class T>
concept TextKeyed = std::same_as<typename T::key_type, std::string> && requires { typename T::mapped_type; };
template <class T>
concept Sequence = requires(T items, typename T::value_type item) { items.push_back(std::move(item)); };

template <class T, class Visit>
void for_each_member(Visit visit) {
  static_assert(boost::describe::has_describe_members<T>::value,
                "Describe this type with BOOST_DESCRIBE_STRUCT, or give it to_value and from_value");
  constexpr unsigned kMembers = boost::describe::mod_any_access | boost::describe::mod_inherited;
  boost::mp11::mp_for_each<boost::describe::describe_members<T, kMembers>>(visit);
}

template <std::integral T>
T narrowed(const Value& value) {
  const auto number =
      static_cast<T>(std::is_signed_v<T> ? static_cast<std::uint64_t>(value.as_int()) : value.as_uint());
  if (Value{+number} != value)
    throw Error{"ERR_TYPE_MISMATCH", to_json(value) + " is out of range for its C++ type"};
  return number;
}

}  // namespace detail

template <class T>
Value value_of(const T& item) {
  if constexpr (detail::HasOwnConversion<T>) {
    return to_value(item);
  } else if constexpr (std::same_as<T, Nothing>) {
    return nullptr;
  } else if constexpr (std::is_enum_v<T>) {
    const char* name = boost::describe::enum_to_string(item, nullptr);
    if (!name)
      throw Error{"ERR_TYPE_MISMATCH", "an enumeration holds a number that is none of its enumerators"};
    return name;
  } else if constexpr (std::same_as<T, char>) {
    return +item;
  } else if constexpr (std::convertible_to<T, Value>) {
    return item;
  } else if constexpr (detail::Optional<T>) {
    return item ? value_of(*item) : Value{};
  } else if constexpr (detail::TextKeyed<T>) {
    Map entries;
    for (const auto& [key, member] : item) entries.set(key, value_of(member));
    return entries;
  } else if constexpr (detail::Sequence<T>) {
    List items;
    for (const auto& element : item) items.push_back(value_of<typename T::value_type>(element));
    return items;
  } else {
    Map members;
    detail::for_each_member<T>(
        [&](auto member) { members.set(member.name, value_of(item.*member.pointer)); });
    return members;
  }
}

/// Throws ERR_TYPE_MISMATCH. A struct's member that the value lacks keeps its default, so a struct may grow.
template <std::default_initializable T>
T value_as(const Value& value) {
  T item{};
  if constexpr (detail::HasOwnConversion<T>) {
    from_value(value, item);
  } else if constexpr (std::same_as<T, Nothing>) {
    return item;
  } else if constexpr (std::same_as<T, Value>) {
    item = value;
  } else if constexpr (std::same_as<T, bool>) {
    item = value.as_bool();
  } else if constexpr (std::integral<T>) {
    item = detail::narrowed<T>(value);
  } else if constexpr (std::floating_point<T>) {
    item = static_cast<T>(value.as_double());
  } else if constexpr (std::same_as<T, std::string>) {
    item = value.as_string();
  } else if constexpr (std::same_as<T, Timestamp>) {
    item = value.as_timestamp();
  } else if constexpr (std::same_as<T, Duration>) {
    item = value.as_duration();
  } else if constexpr (std::same_as<T, Map>) {
    item = value.as_map();
  } else if constexpr (std::is_enum_v<T>) {
    if (!boost::describe::enum_from_string(std::string{value.as_string()}.c_str(), item)) {
      throw Error{"ERR_TYPE_MISMATCH", to_json(value) + " is not an enumerator of its C++ type"};
    }
  } else if constexpr (detail::Optional<T>) {
    if (!value.is_null()) item = value_as<typename T::value_type>(value);
  } else if constexpr (detail::TextKeyed<T>) {
    for (const auto& entry : value.as_map())
      item.emplace(entry.key.as_string(), value_as<typename T::mapped_type>(entry.value));
  } else if constexpr (detail::Sequence<T>) {
    for (const Value& element : value.as_list()) item.push_back(value_as<typename T::value_type>(element));
  } else {
    detail::for_each_member<T>([&](auto member) {
      auto& field = item.*member.pointer;
      if (const Value* found = value.as_map().find(member.name))
        field = value_as<std::remove_cvref_t<decltype(field)>>(*found);
    });
  }
  return item;
}

}  // namespace ebb
