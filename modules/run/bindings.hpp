// The `bindings` of a Value or a Choice. One behaves as if its expression were written where it is read:
// it is computed at most once in a call, and its failure matters only if that read is reached.
#pragma once

#include <exception>
#include <vector>

#include "ebb/config.hpp"

namespace ebb::modules::run {

class Bindings {
 public:
  /// A formula, and the bindings that it may read, each after those that it reads itself.
  struct Reader {
    Formula formula;
    std::vector<std::size_t> needs;
  };

  /// The bindings of one call.
  class Call {
   public:
    Call(const Bindings& bindings, const Value& inputs);
    Value evaluate(const Reader& reader);

   private:
    struct Outcome {
      Value value;
      std::exception_ptr failure;
    };
    Value evaluate_now(const Reader& reader) const;

    const Bindings& bindings_;
    const Value& inputs_;
    std::vector<Outcome> outcomes_;
    std::vector<const Value*> arguments_;
  };

  /// Throws ERR_BINDING_CYCLE.
  explicit Bindings(const Config& config);
  /// It sees `inputs` and the bindings.
  Reader compile(const Config& config) const;

 private:
  void add_needs(const Formula& formula, std::vector<std::size_t>& needs,
                 std::vector<std::size_t>& path) const;
  Reader reader_of(Formula formula) const;

  /// The bindings', then `inputs`.
  Names names_;
  std::vector<Reader> bindings_;
};

}  // namespace ebb::modules::run
