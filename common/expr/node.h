#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "expr/expression.h"

namespace tollgate {

/// A checked expression's tree.
struct Node {
  enum class Op : std::uint8_t {
    constant,
    variable,
    /// The item of an enclosing loop; `slot` counts loops from the outermost.
    local,
    /// A name that stands for `definition`.
    named,
    /// A live table, which is never folded. `constant` is its content, or null, and the one child its name.
    live,
    list,
    /// Keys and values alternate.
    map,
    index,
    /// A member that a row of a table may lack, in which case it is null.
    optional_index,
    has,
    all_of,
    any_of,
    choose,
    equal,
    in,
    call,
    /// The children as text, one after another.
    concatenate,
    // Loops: the list or map, then the body.
    all,
    exists,
    exists_one,
    transform,
    filter,
  };

  Op op;
  Type type;
  Stretch stretch;
  std::vector<Node> children = {};
  Value constant = {};
  Slot slot = 0;
  /// A variable that is only compared with 0.
  bool only_sign = false;
  /// It depends on fixed variables alone, so its value is kept from one evaluation to the next.
  bool is_kept = false;

  /// For a call.
  std::string_view name = {};
  Value (*run)(const Call&) = nullptr;
  std::shared_ptr<const Pattern> pattern = {};
  std::optional<TimeZone> zone = {};
  /// For `in` with a constant list of text: its items, which `children[1]` owns.
  std::shared_ptr<const std::unordered_set<std::string_view>> members = {};
  std::shared_ptr<const Program> definition = {};

  [[nodiscard]] bool is_constant() const { return op == Op::constant; }
};

struct Program {
  Node root;
  YamlNode scalar;
  TimeZone zone;
};

}  // namespace tollgate
