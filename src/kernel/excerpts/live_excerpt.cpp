#include "kernel/excerpts/live_excerpt.hpp"

#include <fmt/format.h>

#include "io/fiber.hpp"
#include "kernel/excerpts/surroundings.hpp"
#include "kernel/instance.hpp"
#include "kernel/kernel.hpp"
#include "kernel/live_module.hpp"

namespace ebb::kernel {
namespace {

manifest::Excerpt read_excerpt(const Value& data, std::string_view title, const Instance& subject,
                               const ExcerptRules& rules) {
  const Kernel& kernel = subject.kernel();
  manifest::RunningProgram running{kernel.graph(), kernel.modules().catalogue(), {}};
  for (const LiveScope* scope : scopes_around(subject))
    running.running_scopes.emplace_back(&scope->declared(), &scope->module().declared());
  manifest::Excerpt excerpt;
  try {
    io::run_blocking([&] { excerpt = manifest::load_excerpt(data, title, running); });
  } catch (const Error& error) {
    throw Error{std::string{kExcerptUnavailable},
                fmt::format("its steps cannot be read: {}", error.message())};
  }
  for (const manifest::Module* module : std::span{excerpt.graph.modules}.subspan(1)) {
    if (!module->is_builtin() || rules.may_add(*module)) continue;
    throw Error{
        std::string{kExcerptUnavailable},
        fmt::format("its steps use ebb:{}, which the manifest no longer imports", module->builtin_name)};
  }
  return excerpt;
}

/// A reason that arose inside a template has been wrapped on its way out.
Error as_unavailable(const Error& failure) {
  for (Error error = failure;; error = Error::from(error.cause())) {
    if (error.code() == kExcerptUnavailable) return error;
    if (!error.cause()) break;
  }
  return {std::string{kExcerptUnavailable}, fmt::format("its steps cannot be set up: {}", failure.message())};
}

}  // namespace

LiveExcerpt::LiveExcerpt(const Value& data, std::string_view title, const Instance& subject,
                         const ExcerptRules& rules)
    : log_{subject.log()},
      excerpt_{read_excerpt(data, title, subject, rules)},
      casting_{excerpt_, subject, rules},
      graph_{subject.kernel(), roster_, &subject.kernel().live_graph()} {
  try {
    instantiate(scopes_around(subject));
  } catch (...) {
    const Error failure = Error::from(std::current_exception());
    unwind();
    InvokeContext::current().cancellation().throw_if_cancelled();
    throw as_unavailable(failure);
  }
  casting_.close();
}

LiveExcerpt::~LiveExcerpt() { unwind(); }

void LiveExcerpt::instantiate(const std::vector<LiveScope*>& running) {
  LiveModule& todays = running[excerpt_.enclosures.front().running]->module();
  LiveModule& root = graph_.adopt(
      std::make_unique<LiveModule>(graph_, *excerpt_.graph.root, casting_, &todays, todays.log()));
  root.initialise();
  LiveScope* scope = &root.scope();
  for (const manifest::Excerpt::Enclosure& enclosure : std::span{excerpt_.enclosures}.subspan(1)) {
    scope = &enter(enclosure, *scope);
    scope->place_beside(casting_, running[enclosure.running]);
    scope->initialise();
  }
  subject_ = scope->instance_of(*excerpt_.subject);
}

LiveScope& LiveExcerpt::enter(const manifest::Excerpt::Enclosure& enclosure, LiveScope& outer) {
  if (!enclosure.owner) return enclosures_.emplace_front(*enclosure.scope, outer, roster_, outer.self());
  Instance& owner = *outer.instance_of(*enclosure.owner);
  const Self& self = selves_.emplace_back(owner.lineage().self_at(enclosure.level, owner));
  LiveModule& definer = outer.module().definer_of(*enclosure.scope->kind, enclosure.owner->kind_node->text());
  return enclosures_.emplace_front(*enclosure.scope, definer.scope(), roster_, &self, &owner);
}

void LiveExcerpt::unwind() {
  for (const auto& [reason, error] : roster_.unwind())
    log_.error("an inverse refused", Error::from(error), {{"effect", reason}});
}

}  // namespace ebb::kernel
