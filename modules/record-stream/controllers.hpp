// Each file of this module adds its own controllers.
#pragma once

#include "ebb/controller.hpp"

namespace ebb::modules::record_stream {

void add_extract_text(Registry& registry);
void add_tee(Registry& registry);
void add_on_complete(Registry& registry);
void add_journal(Registry& registry);

}  // namespace ebb::modules::record_stream
