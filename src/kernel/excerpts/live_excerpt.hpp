// An excerpt (manifest/excerpt.hpp), instantiated beside a running application.
#pragma once

#include <list>

#include "kernel/excerpts/casting.hpp"
#include "kernel/live_graph.hpp"

namespace ebb::kernel {

class LiveExcerpt {
 public:
  /// `subject` is the running counterpart of the excerpt's, in an application that is initialised. It and
  /// `rules` must outlast this. Any fiber may call it. It throws kExcerptUnavailable or the current
  /// cancellation, having unwound what it made. `title` stands for a file's name in messages.
  LiveExcerpt(const Value& data, std::string_view title, const Instance& subject, const ExcerptRules& rules);
  /// Unwinds what it made, and logs the inverses that refuse.
  ~LiveExcerpt();

  /// It has a config and a declaration, and does nothing.
  const Instance& subject() const { return *subject_; }

 private:
  void instantiate(const std::vector<LiveScope*>& running);
  LiveScope& enter(const manifest::Excerpt::Enclosure& enclosure, LiveScope& outer);
  void unwind();

  Logger log_;
  manifest::Excerpt excerpt_;
  ExcerptCasting casting_;
  Roster roster_;
  LiveGraph graph_;
  std::list<Self> selves_;
  /// The innermost first.
  std::list<LiveScope> enclosures_;
  const Instance* subject_ = nullptr;
};

}  // namespace ebb::kernel
