#include "modules/console/markup.hpp"

#include <gtest/gtest.h>

namespace ebb::modules::console {
namespace {

TEST(Markup, BecomesAnsiCodes) {
  EXPECT_EQ(render_markup("a {red {bold b}!}", true), "a \x1b[31m\x1b[1mb\x1b[22m!\x1b[39m");
  EXPECT_EQ(render_markup("{grey.bgBrightBlue x}", true), "\x1b[90m\x1b[104mx\x1b[39m\x1b[49m");
  EXPECT_EQ(render_markup("{#ff8800 x}", true), "\x1b[38;2;255;136;0mx\x1b[39m");
  EXPECT_EQ(render_markup("{bg#0A0b0c x}", true), "\x1b[48;2;10;11;12mx\x1b[49m");
}

TEST(Markup, IsRemovedWithoutColour) {
  EXPECT_EQ(render_markup("a {red {bold  b}!}", false), "a  b!");
  EXPECT_EQ(render_markup(R"(\{red x\} \\ \n {red \}})", false), R"({red x} \ \n })");
}

TEST(Markup, LeavesOtherBracesAlone) {
  for (const char* text :
       {R"({"a": {"b": 1}})", "{red}", "{ red x}", "{shiny {red x} \\{}", "{red.shiny x}", "{red..bold x}",
        "{#ff88 x}", "{#ff88zz x}", "{red never {bold closed}", "}{", "\\"}) {
    EXPECT_EQ(render_markup(text, true), text);
  }
}

TEST(Markup, TakesAnyDepth) {
  constexpr std::size_t kDepth = 100'000;
  std::string text;
  for (std::size_t level = 0; level < kDepth; ++level) text += "{red ";
  EXPECT_EQ(render_markup(text + 'x' + std::string(kDepth, '}'), false), "x");
}

}  // namespace
}  // namespace ebb::modules::console
