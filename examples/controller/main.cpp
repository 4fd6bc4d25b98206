// A program with a kind of its own: Workspace, which makes some folders and leaves none behind.
#include <filesystem>
#include <iostream>

#include <ebb/runtime.hpp>

namespace fs = std::filesystem;

class Workspace : public ebb::Controller {
 public:
  explicit Workspace(ebb::ResourceContext& ctx) : root_{ctx.config()["path"].text()} {
    for (const ebb::Config& folder : ctx.config()["folders"].items()) folders_.push_back(folder.text());
  }

  // What init() returns is also its teardown. If the third folder fails, the first two are removed.
  ebb::Chain init(ebb::ResourceContext& ctx) override {
    return ctx
        .effect("make the root",
                [this] {
                  make_new(root_);
                  return ebb::Done{root_, [this] { fs::remove(root_); }};
                })
        .effect("make the folders", [this](const fs::path& root, ebb::Steps& steps) {
          for (const std::string& name : folders_) {
            make_new(root / name);
            steps.yield([folder = root / name] { fs::remove_all(folder); });
          }
        });
  }

  ebb::Map snapshot() const override { return {{"path", root_.string()}}; }

 private:
  static void make_new(const fs::path& folder) {
    if (!fs::create_directory(folder)) throw ebb::Error{"FOLDER_EXISTS", folder.string() + " already exists"};
  }

  fs::path root_;
  std::vector<std::string> folders_;
};

int main(int argc, char** argv) {
  ebb::Runtime runtime;
  runtime.registry().add_controller<Workspace>("workspace");
  try {
    runtime.run(argc > 1 ? argv[1] : ".");
  } catch (const ebb::Error& error) {
    std::cerr << error.code() << ": " << error.message() << '\n';
    return 1;
  }
}
