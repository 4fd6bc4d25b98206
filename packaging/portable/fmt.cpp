// Debian has no static {fmt}. Its headers hold all of it, so this compiles what libfmt.so would give.
#include <locale>

#include <fmt/format-inl.h>

namespace detail = fmt::detail;

template std::locale detail::locale_ref::get<std::locale>() const;
template char detail::decimal_point_impl<char>(locale_ref);
template detail::thousands_sep_result<char> detail::thousands_sep_impl<char>(locale_ref);
template detail::dragonbox::decimal_fp<float> detail::dragonbox::to_decimal<float>(float) noexcept;
template detail::dragonbox::decimal_fp<double> detail::dragonbox::to_decimal<double>(double) noexcept;
