// The Checker on names, members and indexes.
#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "core/units.h"
#include "expr/checker.h"

namespace tollgate {
namespace {

Names member_names(const Type& record) {
  Names names;
  for (const auto& member : *record.members()) {
    names.push_back(member.first);
  }
  return names;
}

std::optional<Node> keyword_node(const Syntax& syntax) {
  const std::string_view word = syntax.word.text;
  if (word == "true" || word == "false") {
    return constant_node(word == "true", Type::boolean, syntax.stretch);
  }
  if (word == "unlimited") {
    return constant_node(std::chrono::seconds(kUnlimitedTime), Type::duration, syntax.stretch);
  }
  return word == "null" ? std::optional(constant_node({}, Type::any, syntax.stretch)) : std::nullopt;
}

std::string unknown_name_hint(const std::string& word, const Vocabulary& vocabulary) {
  if (vocabulary.find("job." + word) != nullptr) {
    return fmt::format("did you mean `job.{}`?", word);
  }
  Names names = vocabulary.names_under("");
  const std::string known = join(names, ", ");
  names.insert(names.end(), {"true", "false", "null", "unlimited"});
  const auto near = nearest(word, names);
  return near ? fmt::format("did you mean `{}`?", *near)
              : fmt::format("text needs quotes, as in `\"{}\"`; the names here are {}", word, known);
}

/// Adds the tree's operations to `count`, with its names written out, and gives its depth.
std::size_t measure_tree(const Node& node, std::size_t& count) {
  ++count;
  std::size_t below = node.definition ? measure_tree(node.definition->root, count) : 0;
  for (const Node& child : node.children) {
    below = std::max(below, measure_tree(child, count));
  }
  return below + 1;
}

bool is_part_of_live_table(const Node& node) {
  if (node.definition) {
    return is_part_of_live_table(node.definition->root);
  }
  const bool is_entry = node.op == Node::Op::index || node.op == Node::Op::optional_index;
  return node.op == Node::Op::live || (is_entry && is_part_of_live_table(node.children[0]));
}

}  // namespace

std::optional<std::string> Checker::prefix_of(const Syntax& syntax) const {
  std::string path(syntax.word.text);
  if (syntax.kind == Syntax::Kind::select) {
    const auto outer = prefix_of(syntax.children[0]);
    if (!outer) {
      return std::nullopt;
    }
    path = *outer + "." + path;
  } else if (syntax.kind != Syntax::Kind::name ||
             std::ranges::any_of(locals_, [&](const auto& local) { return local.first == path; })) {
    return std::nullopt;
  }
  return vocabulary_.find(path) == nullptr && vocabulary_.has_names_under(path) ? std::optional(path) : std::nullopt;
}

Node Checker::check_name(const Syntax& syntax) {
  for (std::size_t level = locals_.size(); level-- > 0;) {
    if (locals_[level].first == syntax.word.text) {
      return {Node::Op::local, locals_[level].second, syntax.stretch, {}, {}, static_cast<Slot>(level)};
    }
  }
  auto keyword = keyword_node(syntax);
  return keyword ? std::move(*keyword) : check_path("", syntax);
}

Node Checker::check_path(const std::string& prefix, const Syntax& syntax) {
  const std::string word(syntax.word.text);
  const std::string path = prefix.empty() ? word : prefix + "." + word;
  if (const Vocabulary::Symbol* entry = vocabulary_.find(path)) {
    if (entry->definition) {
      return check_definition(*entry, syntax.stretch);
    }
    return entry->slot
               ? Node{Node::Op::variable, entry->type, syntax.stretch, {}, {}, *entry->slot, false, entry->is_fixed}
               : constant_node(entry->constant, entry->type, syntax.stretch);
  }
  if (const Names below = vocabulary_.names_under(path); !below.empty()) {
    return report(
        syntax.stretch, fmt::format("`{}` is not a value by itself", path),
        fmt::format("name one of its fields, such as `{}.{}`", path, contains(below, "name") ? "name" : below[0]));
  }
  if (prefix.empty()) {
    return report(syntax.stretch, fmt::format("unknown name `{}`", word), unknown_name_hint(word, vocabulary_));
  }
  return report(syntax.word.stretch, fmt::format("`{}` has no field `{}`", prefix, word),
                suggest(word, vocabulary_.names_under(prefix)));
}

Node Checker::check_definition(const Vocabulary::Symbol& entry, Stretch stretch) {
  if (measure_tree(entry.definition->root, named_operations_) > kMaxExpressionDepth ||
      named_operations_ > kMaxNamedOperations) {
    throw ExpressionError{stretch,
                          fmt::format("the names in an expression may stand for at most {} operations, nested {} deep",
                                      kMaxNamedOperations, kMaxExpressionDepth),
                          "split the rule in two"};
  }
  return {.op = Node::Op::named, .type = entry.type, .stretch = stretch, .definition = entry.definition};
}

std::optional<Node> Checker::check_live_table(const Syntax& syntax, std::string_view word) {
  const Syntax& owner = syntax.children[0];
  if (owner.kind != Syntax::Kind::name ||
      std::ranges::any_of(locals_, [&](const auto& local) { return local.first == owner.word.text; })) {
    return std::nullopt;
  }
  const Vocabulary::Symbol* entry = vocabulary_.find(fmt::format("{}.{}", owner.word.text, word));
  if (entry == nullptr || !entry->is_live) {
    return std::nullopt;
  }
  if (!vocabulary_.allows_live_tables) {
    return report(syntax.stretch, fmt::format("`billing` cannot read the live table `{}`", word),
                  "a charge must be reproducible, and a live table has no history; use a table without `live`");
  }
  Node node{Node::Op::live, entry->type, syntax.stretch, {}, entry->constant};
  node.children.push_back(constant_node(std::string(word), Type::text, syntax.stretch));
  return node;
}

Node Checker::check_select(const Syntax& syntax) {
  if (auto live = check_live_table(syntax, syntax.word.text)) {
    return std::move(*live);
  }
  if (const auto prefix = prefix_of(syntax.children[0])) {
    return check_path(*prefix, syntax);
  }
  Node node{Node::Op::optional_index, Type::any, syntax.stretch, check_children(syntax)};
  const Type& owner = node.children[0].type;
  const std::string word(syntax.word.text);
  if (owner.is(Type::map) && owner.member(word) != nullptr) {
    node.type = *owner.member(word);
  } else if (!owner.is(Type::any)) {
    const std::string_view name = written(node.children[0].stretch);
    if (!owner.is(Type::map)) {
      return report(syntax.word.stretch, fmt::format("`{}` is {}, which has no fields", name, owner.describe()),
                    fmt::format("to call a function, add brackets: `{}()`", word));
    }
    Names known = member_names(owner);
    std::ranges::copy(vocabulary_.names_under(name), std::back_inserter(known));
    return report(syntax.word.stretch, fmt::format("`{}` has no entry `{}`", name, word),
                  known.empty() ? "it is empty" : suggest(word, known));
  }
  node.children.push_back(constant_node(word, Type::text, syntax.word.stretch));
  return fold(std::move(node));
}

Node Checker::check_index(const Syntax& syntax) {
  if (auto live = check_live_table(syntax, syntax.children[1].word.value.text())) {
    return std::move(*live);
  }
  Node node{Node::Op::index, Type::any, syntax.stretch, check_children(syntax)};
  if (is_part_of_live_table(node.children[0])) {
    node.op = Node::Op::optional_index;  // its rows come and go
  }
  const Type& owner = node.children[0].type;
  Node& key = node.children[1];
  if (owner.is(Type::any)) {
    return node;
  }
  if (!owner.is(Type::list) && !owner.is(Type::map)) {
    return report(node.children[0].stretch, fmt::format("expected a list or a map, found {}", owner.describe()));
  }
  if (!key.type.is(Type::number)) {
    require(key, owner.is(Type::list) ? Type::number : Type::text);
  }
  const bool named = owner.members() != nullptr && key.is_constant() && key.type.is(Type::text);
  const Type* item = named ? owner.member(key.constant.text()) : owner.element();
  if (item == nullptr && named) {
    return report(key.stretch,
                  fmt::format("`{}` has no entry {}", written(node.children[0].stretch), written(key.stretch)),
                  suggest(key.constant.text(), member_names(owner)));
  }
  if (item == nullptr) {
    return report(node.children[0].stretch, "the entries of this table differ in type",
                  "give them all one type; a number in quotes is text");
  }
  node.type = *item;
  return fold(std::move(node));
}

}  // namespace tollgate
