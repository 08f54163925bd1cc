#include "expr/evaluator.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <exception>
#include <utility>

#include "core/work.h"

namespace tollgate {
namespace {

constexpr std::size_t kMaxArguments = 3;

/// A map's keys are text, but a whole number finds the key that spells it.
const Value* find_entry(const Value::Map& entries, const Value& key) {
  const auto found = key.is_number() ? entries.find(key.number().exact()) : entries.find(key.text());
  return found == entries.end() ? nullptr : &found->second;
}

Value item_at(const Value& container, const Value& key, bool may_be_absent) {
  if (container.is_list()) {
    const Fraction& position = key.number();
    if (!position.is_whole() || position < 0 || position >= std::ssize(container.list())) {
      throw EvaluationError(fmt::format("a list of {} has no item {}", container.list().size(), position.exact()));
    }
    return container.list()[position.to_integer()];
  }
  const Value* found = find_entry(container.map(), key);
  if (found == nullptr && !may_be_absent) {
    throw EvaluationError(fmt::format("there is no key `{}`; test for it with `in`", format_value(key, Type())));
  }
  return found == nullptr ? Value() : *found;
}

Value count_at(const Value& counts, const Value& key, bool may_be_absent) {
  const Value* found = find_entry(counts.map(), key);
  if (found == nullptr && key.is_text()) {
    found = find_entry(counts.map(), Value(to_lower(key.text())));
  }
  if (found == nullptr) {
    return may_be_absent ? Value() : Value(Fraction(0));
  }
  return *found;
}

class Evaluator {
 public:
  Evaluator(const Bindings* bindings, const TimeZone& zone) : bindings_(bindings), zone_(zone) {}

  Value run(const Node& node) {
    spend(Work::operation);
    std::optional<Value>* kept = node.is_kept ? bindings_->place_for(&node) : nullptr;
    if (kept == nullptr) {
      return compute(node);
    }
    if (!*kept) {
      *kept = compute(node);
    }
    return (*kept)->view();
  }

 private:
  Value compute(const Node& node) {
    const std::vector<Node>& children = node.children;
    switch (node.op) {
      case Node::Op::constant:
        return node.constant.view();
      case Node::Op::variable:
        return node.only_sign ? bindings_->read_sign(node.slot) : bindings_->read(node.slot);
      case Node::Op::local:
        spend(Work::copied_text, locals_[node.slot].text().size());
        return locals_[node.slot];
      case Node::Op::named:
        return run_definition(node.definition->root);
      case Node::Op::live:
        if (node.constant.is_null()) {
          throw UnknownTable(fmt::format("the live table `{}` has no content yet", children[0].constant.text()));
        }
        return node.constant.view();
      case Node::Op::list:
        return make_list(children);
      case Node::Op::map:
        return make_map(children);
      case Node::Op::index:
      case Node::Op::optional_index:
        if (children[0].type.is_counts()) {
          return count_at(run(children[0]), paid(run(children[1])), node.op == Node::Op::optional_index);
        }
        return item_at(run(children[0]), run(children[1]), node.op == Node::Op::optional_index);
      case Node::Op::has:
        return children[0].op == Node::Op::live ? children[0].constant.is_present() : run(children[0]).is_present();
      case Node::Op::all_of:
      case Node::Op::any_of:
        return decide(children, node.op == Node::Op::any_of);
      case Node::Op::choose:
        return run(children[run(children[0]).truth() ? 1 : 2]);
      case Node::Op::equal:
        return paid(run(children[0])) == run(children[1]);
      case Node::Op::in:
        return is_in(node);
      case Node::Op::call:
        return call(node);
      case Node::Op::concatenate:
        return concatenate(children);
      default:
        return loop(node);
    }
  }

  static const Value& paid(const Value& value) {
    spend_on(value);
    return value;  // NOLINT(bugprone-return-const-ref-from-parameter): no caller keeps it past its statement
  }

  /// Its loops are counted from its own outermost.
  Value run_definition(const Node& root) {
    const struct Restore {
      std::vector<Value>& locals;
      std::vector<Value> outer;
      ~Restore() { locals = std::move(outer); }
    } restore{locals_, std::exchange(locals_, {})};
    return run(root);
  }

  Value make_list(const std::vector<Node>& children) {
    Value::List items;
    items.reserve(children.size());
    for (const Node& child : children) {
      items.push_back(paid(run(child)));
    }
    return items;
  }

  Value make_map(const std::vector<Node>& children) {
    Value::Map entries;
    for (std::size_t i = 0; i < children.size(); i += 2) {
      entries[format_value(run(children[i]), Type())] = paid(run(children[i + 1]));
    }
    return entries;
  }

  /// As in CEL, an operand that decides the result outweighs an error in another.
  bool decide(const std::vector<Node>& operands, bool decisive) {
    std::exception_ptr first_error;
    const std::size_t loops = locals_.size();
    for (const Node& operand : operands) {
      try {
        if (run(operand).truth() == decisive) {
          return decisive;
        }
      } catch (const std::runtime_error&) {
        spend(Work::exception);
        locals_.resize(loops);
        if (!first_error) {
          first_error = std::current_exception();
        }
      }
    }
    if (first_error) {
      std::rethrow_exception(first_error);
    }
    return !decisive;
  }

  bool is_in(const Node& node) {
    const Value wanted = run(node.children[0]);
    if (node.members) {
      return node.members->contains(paid(wanted).text());
    }
    const Value container = run(node.children[1]);
    if (container.is_map()) {
      return find_entry(container.map(), wanted) != nullptr;
    }
    return std::ranges::find(paid(container).list(), wanted) != container.list().end();
  }

  /// A measure that is not set makes a comparison false, and any other result not set.
  Value call(const Node& node) {
    std::array<Value, kMaxArguments> arguments;
    for (std::size_t i = 0; i < node.children.size(); ++i) {
      arguments.at(i) = run(node.children[i]);
      const Type& type = node.children[i].type;
      if (paid(arguments.at(i)).is_null() && (type.is_measure() || type.is(Type::any))) {
        return node.type.is(Type::boolean) ? Value(false) : Value();
      }
    }
    Value result = node.run(
        {std::span(arguments).first(node.children.size()), node.zone ? *node.zone : zone_, node.pattern.get()});
    paid(result);
    return result;
  }

  Value concatenate(const std::vector<Node>& children) {
    std::string text;
    for (const Node& child : children) {
      text += format_value(paid(run(child)), child.type, zone_);
    }
    return text;
  }

  Value loop(const Node& node) {
    Value source = run(node.children[0]);
    if (source.is_map()) {
      Value::List keys;
      for (const auto& entry : paid(source).map()) {
        keys.emplace_back(entry.first);
      }
      source = std::move(keys);
    }
    Value::List kept;
    for (const Value& item : source.list()) {
      spend(Work::iteration, item.text().size());
      locals_.push_back(item);
      Value result = run(node.children[1]);
      locals_.pop_back();
      if (node.op == Node::Op::transform) {
        paid(result);
        kept.push_back(std::move(result));
      } else if (node.op == Node::Op::all || node.op == Node::Op::exists) {
        if (result.truth() == (node.op == Node::Op::exists)) {
          return result.truth();
        }
      } else if (result.truth()) {
        kept.push_back(item);
      }
    }
    if (node.op == Node::Op::transform || node.op == Node::Op::filter) {
      return kept;
    }
    return node.op == Node::Op::all || kept.size() == 1;
  }

  const Bindings* bindings_;
  const TimeZone& zone_;

  std::vector<Value> locals_;
};

}  // namespace

Value evaluate_tree(const Node& root, const Bindings* bindings, const TimeZone& zone) {
  if (is_work_counted()) {
    return Evaluator(bindings, zone).run(root);
  }
  try {
    WorkBudget own;
    const WorkScope scope(own);
    return Evaluator(bindings, zone).run(root);
  } catch (const OutOfWork&) {
    throw EvaluationError("the expression takes too many steps");
  }
}

}  // namespace tollgate
