#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/fields/fields.h"

namespace tollgate::cli::diff {

/// One way in which requests differ: an option, or a circumstance such as the user or the time.
struct Input {
  enum class Form : std::uint8_t {
    count,
    minutes,
    seconds,
    mebibytes,
    /// In seconds from now.
    instant,
    text,
    /// One of `stock`, which is a whole word of the command.
    word,
  };

  /// An option with its dashes, a fact that `explain --fact` takes, or a name that probe.cpp knows.
  std::string_view name;
  Form form;
  /// The fields that it sets, and those that it only bears on. Like `stock`, each is a list with spaces.
  std::string_view sets;
  std::string_view sways = {};
  /// How large a number usually gets.
  std::int64_t usual = 0;
  /// Texts to try besides those of the policies and the cluster.
  std::string_view stock = {};
  /// What precedes its value in `scontrol update`; empty if no update is tried.
  std::string key = {};
  /// sbatch takes only one input of a group.
  std::string_view group = {};

  [[nodiscard]] bool bears_on(std::string_view field) const;
  [[nodiscard]] bool is_number() const { return form < Form::text; }
  /// The smallest number worth trying. An option that counts something takes 0 for "not given", if at all.
  [[nodiscard]] std::int64_t least() const {
    if (name == "--nice" || name.starts_with("budget.")) {
      return -usual;
    }
    return form == Form::count && name.starts_with("--") ? 1 : 0;
  }
};

/// The table of inputs.cpp, and then an input for each of the fields that has an `option` and that no row bears on.
[[nodiscard]] std::vector<Input> inputs_for(std::span<const Field> fields);

/// Those for the job's fields, in the order in which they are drawn and shown.
[[nodiscard]] std::span<const Input> inputs();

/// There must be one.
[[nodiscard]] const Input& input_named(std::string_view name);

}  // namespace tollgate::cli::diff
