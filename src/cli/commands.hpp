// Each of these adds one command, and has a file of its own.
#pragma once

#include "cli/command.hpp"

namespace ebb::cli {

void add_cel(Command& ebb);
void add_check(Command& ebb);
void add_console(Command& ebb);
void add_init(Command& ebb);
void add_mcp(Command& ebb);
void add_schema(Command& ebb);
void add_sdk(Command& ebb);
void add_run(Command& ebb);
void add_runs(Command& ebb);
void add_effects(Command& ebb);
void add_test(Command& ebb);

}  // namespace ebb::cli
