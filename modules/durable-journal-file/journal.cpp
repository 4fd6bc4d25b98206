#include "kernel/modules.hpp"
#include "modules/durable-journal-file/database.hpp"
#include "modules/durable-local/journal_resource.hpp"

namespace ebb::modules::durable_journal_file {
namespace {

class FileJournal final : public durable_local::JournalResource {
 public:
  explicit FileJournal(ResourceContext& ctx)
      : JournalResource{ctx}, folder_{ctx.config()["directory"].text()} {}

 private:
  std::unique_ptr<durable_local::Database> open(bool may_create) override {
    return open_database(folder_, may_create);
  }

  std::filesystem::path folder_;
};

}  // namespace

void install(kernel::Modules& modules) {
  modules.add_controller<FileJournal>("durable-journal-file/Journal");
}

}  // namespace ebb::modules::durable_journal_file
