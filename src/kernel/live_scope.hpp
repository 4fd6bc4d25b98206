// The instances of one manifest scope: a module's resources, one run of a `with:`, or one use of a template.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cel/references.hpp"
#include "kernel/lexical.hpp"
#include "kernel/roster.hpp"
#include "manifest/graph.hpp"

namespace ebb::kernel {

class LiveGraph;
class LiveModule;
class LiveScope;

/// Gives the instances of an excerpt their parts: see Instance::Part.
class Casting {
 public:
  /// Called before any instance of `scope` is initialised, and from any loop for a `with:`.
  virtual void cast(LiveScope& scope) = 0;

 protected:
  ~Casting() = default;
};

class LiveScope {
 public:
  /// A module's own.
  LiveScope(const manifest::Scope& declared, LiveModule& module, Roster& roster);
  /// One inside `parent`. A template's or a `base`'s has an owner.
  LiveScope(const manifest::Scope& declared, LiveScope& parent, Roster& roster, const Self* self,
            Instance* owner = nullptr);
  ~LiveScope();

  /// Makes it a scope of an excerpt, as all inside it then are. CEL also sees the resources of `running`,
  /// which may be null.
  void place_beside(Casting& casting, LiveScope* running);
  /// Null outside excerpts.
  Casting* casting() const { return casting_; }
  LiveScope* running() const { return running_; }

  const manifest::Scope& declared() const { return declared_; }
  LiveScope* parent() const { return parent_; }
  Instance* owner() const { return owner_; }
  /// In the order of `declared().resources`.
  std::span<const std::unique_ptr<Instance>> instances() const { return instances_; }
  LiveModule& module() const { return module_; }
  /// Its module's, unless an excerpt has it through a template of the running application.
  LiveGraph& graph() const;
  Roster& roster() const { return roster_; }
  const Self* self() const { return lexical_.self; }
  const Lexical& lexical() const { return lexical_; }
  /// True for one run of a `with:`, and for whatever is inside one.
  bool lasts_one_run() const {
    return declared_.type == manifest::Scope::Type::With || (parent_ && parent_->lasts_one_run());
  }

  /// Creates and initialises every resource, and adds each to the roster, which must be unwound even if
  /// this throws: ERR_RESOURCE_INITIALIZATION_FAILED, Pending for one outside, or the current cancellation.
  void initialise();

  /// After it has unwound: true if abandoned work still uses one of its instances. The destructor would wait.
  bool is_in_use() const;
  void wait_until_unused() const;

  /// The instance that a reference written in this scope stands for.
  Instance& resolve(const manifest::Node& reference) const;
  /// Looks here and in the scopes around. Null if there is none.
  Instance* instance_of(const manifest::Resource& resource) const;
  Instance* find(std::string_view name) const;

  /// What CEL sees as `resources`: all that is ready, or as much as `chains` read.
  Map published() const;
  Map published(std::span<const cel::MemberChain> chains) const;
  /// Explains a failed read of `resources.NAME.status` among `chains`, by throwing, if that is the cause.
  void require_status(std::span<const cel::MemberChain> chains) const;

 private:
  const manifest::Scope& declared_;
  LiveModule& module_;
  LiveScope* parent_;
  Instance* owner_ = nullptr;
  Casting* casting_ = nullptr;
  LiveScope* running_ = nullptr;
  Roster& roster_;
  Lexical lexical_;
  std::vector<std::unique_ptr<Instance>> instances_;
};

/// A scope that belongs to one resource, with a roster of its own.
struct OwnedScope {
  OwnedScope(const manifest::Scope& declared, LiveScope& parent, const Self* self, Instance& owner)
      : scope{declared, parent, roster, self, &owner} {}

  /// Initialises it as one step of its owner's chain, whose inverse unwinds it.
  void initialise(Steps& steps);

  Roster roster;
  LiveScope scope;
};

}  // namespace ebb::kernel
