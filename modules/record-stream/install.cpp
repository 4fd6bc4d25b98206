#include "kernel/modules.hpp"
#include "modules/record-stream/controllers.hpp"

namespace ebb::modules::record_stream {

void install(kernel::Modules& modules) {
  add_extract_text(modules);
  add_tee(modules);
  add_on_complete(modules);
  add_journal(modules);
}

}  // namespace ebb::modules::record_stream
