#include "tests/run_simulation/product.hpp"

#include <filesystem>
#include <fstream>

#include "kernel/host.hpp"
#include "tests/run_simulation/controllers.hpp"
#include "tests/run_simulation/manifest_text.hpp"
#include "tests/run_simulation/place.hpp"
#include "value/random.hpp"

namespace ebb::simulation::runs {
namespace {

void add_places(const Steps& steps, const std::string& around, Step::Kind kind,
                std::set<std::string>& places) {
  for (const Step& step : steps) {
    const std::string place = around + "/" + step.name;
    if (step.kind == kind) places.insert(place);
    for (const std::string& inner : inner_places(step, place)) add_places(step.steps, inner, kind, places);
  }
}

std::string sketch(const Steps& steps) {
  std::string text;
  for (const Step& step : steps) {
    text += " " + step.name;
    if (step.length > Millis::zero()) text += fmt::format("({} ms)", step.length.count());
    if (!step.steps.empty()) text += fmt::format("[{} ]", sketch(step.steps));
  }
  return text;
}

void revive(engine::Versions& versions, const std::string& id) {
  try {
    if (id != versions.today().id) versions.kept(id);
  } catch (const Error& error) {
    if (error.code() != engine::kStepsUnavailable) throw;
  }
}

}  // namespace

Release::Release(int number, Plan plan, engine::Store& archive)
    : number_{number}, plan_{std::move(plan)}, workflow_{fmt::format("{}.{}", kApplication, plan_.workflow)} {
  const std::filesystem::path folder = std::filesystem::temp_directory_path() / ("ebb-release-" + uuid_v4());
  std::filesystem::create_directory(folder);
  std::ofstream{folder / "telo.yaml"} << manifest_text(plan_);

  const auto settled = std::make_shared<io::Event>();
  const auto serve = [this, &archive, settled](Application& application) {
    versions_.emplace(application.resource(plan_.workflow).as<IdleWorkflow>().ctx, archive);
    settled->set();
    retired_.wait();
    versions_.reset();
  };
  kernel_ = io::spawn([folder, serve, settled] {
    const std::shared_ptr<void> at_the_end{nullptr, [&](void*) { settled->set(); }};
    kernel::run_application(simulated_modules(), folder,
                            {.errors = [](std::string_view) {}, .start = false, .on_ready = serve});
  });
  settled->wait();
  std::filesystem::remove_all(folder);
  if (!versions_) kernel_.join();
}

Release::~Release() { retired_.set(); }

Product::Product(std::uint64_t seed) {
  for (Plan& plan : make_plans(seed)) {
    Release& release = releases_.emplace_back(static_cast<int>(releases_.size()), std::move(plan), archive_);
    add_forms(release.plan().steps);
    archive_.keep_version(release.versions().today().id, release.versions().today().steps);
  }
  for (Release& release : releases_) {
    for (Release& other : releases_) {
      if (other.workflow() == release.workflow()) revive(release.versions(), other.versions().today().id);
    }
  }
}

const Step& Product::step_at(std::string_view place) const { return *forms_of(step_name_of(place)).front(); }

std::set<std::string> Product::places_of(Step::Kind kind, const std::string& run) const {
  std::set<std::string> places;
  for (const Release& release : releases_) add_places(release.plan().steps, run, kind, places);
  return places;
}

std::string Product::describe() const {
  std::string text;
  for (const Release& release : releases_)
    text +=
        fmt::format("release {}: {}{}\n", release.number(), release.workflow(), sketch(release.plan().steps));
  return text;
}

void Product::add_forms(const Steps& steps) {
  for (const Step& step : steps) {
    forms_[step.name].push_back(&step);
    add_forms(step.steps);
  }
}

std::vector<std::string> inner_places(const Step& step, const std::string& place) {
  if (step.repeats == 0) return {place};
  std::vector<std::string> places;
  places.reserve(step.repeats);
  for (int number = 0; number < step.repeats; ++number) places.push_back(fmt::format("{}/{}", place, number));
  return places;
}

}  // namespace ebb::simulation::runs
