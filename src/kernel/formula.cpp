#include "kernel/formula.hpp"

#include <algorithm>

#include "cel/interpolation.hpp"
#include "kernel/expression.hpp"
#include "kernel/sql_template.hpp"

namespace ebb::kernel {
namespace {

class ConstantPart final : public Part {
 public:
  explicit ConstantPart(Value value) : value_{std::move(value)} {}
  Value evaluate(Arguments) const override { return value_; }
  bool reads(std::string_view, std::string_view) const override { return false; }

 private:
  Value value_;
};

class CollectionPart final : public Part {
 public:
  CollectionPart(const Config& config, const Names& names) : is_map_{config.is_map()} {
    for (const Config& item : config.items()) members_.push_back({item.key(), item.formula(names)});
  }

  Value evaluate(Arguments arguments) const override {
    if (is_map_) {
      Map map;
      map.reserve(members_.size());
      for (const auto& [key, formula] : members_) map.set(key, formula.evaluate(arguments));
      return map;
    }
    List list;
    list.reserve(members_.size());
    for (const Member& member : members_) list.push_back(member.formula.evaluate(arguments));
    return list;
  }

  bool reads(std::string_view name, std::string_view member) const override {
    return std::ranges::any_of(members_,
                               [&](const Member& each) { return each.formula.reads(name, member); });
  }

 private:
  struct Member {
    Value key;
    Formula formula;
  };
  bool is_map_;
  std::vector<Member> members_;
};

/// Literal texts with an expression between each two.
class TemplatePart : public Part {
 public:
  TemplatePart(const manifest::Node& node, const Lexical& lexical, const Names& names)
      : texts_{std::make_shared<const std::vector<std::string>>(node.texts)} {
    for (const manifest::Expression& source : node.expressions) holes_.emplace_back(source, lexical, names);
  }

  bool reads(std::string_view name, std::string_view member) const final {
    return std::ranges::any_of(holes_, [&](const Expression& hole) { return hole.reads(name, member); });
  }

 protected:
  std::shared_ptr<const std::vector<std::string>> texts_;
  std::vector<Expression> holes_;
};

class InterpolationPart final : public TemplatePart {
 public:
  using TemplatePart::TemplatePart;

  Value evaluate(Arguments arguments) const override {
    std::string text = texts_->front();
    for (std::size_t i = 0; i < holes_.size(); ++i) {
      cel::append_interpolated(text, holes_[i].evaluate(arguments));
      text += (*texts_)[i + 1];
    }
    return text;
  }
};

class SqlPart final : public TemplatePart {
 public:
  using TemplatePart::TemplatePart;

  Value evaluate(Arguments arguments) const override {
    auto statement = std::make_shared<SqlTemplate>();
    statement->texts = texts_;
    statement->values.reserve(holes_.size());
    for (const Expression& hole : holes_) statement->values.push_back(hole.evaluate(arguments));
    return Value::object(std::move(statement));
  }
};

}  // namespace

std::shared_ptr<const Part> compile_constant(Value value) {
  return std::make_shared<ConstantPart>(std::move(value));
}

std::shared_ptr<const Part> compile_computed(const manifest::Node& node, const Lexical& lexical,
                                             const Names& names) {
  switch (node.type) {
    case manifest::Node::Type::Interpolation:
      return std::make_shared<InterpolationPart>(node, lexical, names);
    case manifest::Node::Type::Sql:
      return std::make_shared<SqlPart>(node, lexical, names);
    default:
      return std::make_shared<Expression>(node.expressions.front(), lexical, names);
  }
}

std::shared_ptr<const Part> compile_collection(const Config& config, const Names& names) {
  return std::make_shared<CollectionPart>(config, names);
}

bool is_truthy(const Value& value) {
  if (value.is_bool()) return value.as_bool();
  if (value.is_number()) return value.as_double() != 0;
  return value.is_string() ? !value.as_string().empty() : !value.is_null();
}

}  // namespace ebb::kernel

namespace ebb {

Value Formula::evaluate(Arguments arguments) const { return root_ ? root_->evaluate(arguments) : Value{}; }

bool Formula::permits(Arguments arguments) const {
  return !root_ || kernel::is_truthy(root_->evaluate(arguments));
}

bool Formula::reads(std::string_view name, std::string_view member) const {
  return root_ && root_->reads(name, member);
}

}  // namespace ebb
