#include "expr/vocabulary.h"

namespace tollgate {

void Vocabulary::add_variable(std::string path, Type type, Slot slot, bool is_fixed) {
  entries_.insert_or_assign(std::move(path), Symbol{.type = std::move(type), .slot = slot, .is_fixed = is_fixed});
}

void Vocabulary::add_constant(std::string path, Type type, Value value) {
  entries_[std::move(path)] = {std::move(type), std::nullopt, std::move(value)};
}

void Vocabulary::add_live_table(std::string path, Type type, Value value) {
  entries_[std::move(path)] = {.type = std::move(type), .constant = std::move(value), .is_live = true};
}

void Vocabulary::add_definition(std::string name, Type type, std::shared_ptr<const Program> program) {
  entries_[std::move(name)] = {std::move(type), std::nullopt, {}, std::move(program)};
}

const Vocabulary::Symbol* Vocabulary::find(std::string_view path) const {
  const auto found = entries_.find(path);
  return found == entries_.end() ? nullptr : &found->second;
}

bool Vocabulary::has_names_under(const std::string& path) const {
  const std::string prefix = path + ".";
  const auto next = entries_.lower_bound(prefix);
  return next != entries_.end() && next->first.starts_with(prefix);
}

Names Vocabulary::names_under(std::string_view path) const {
  const std::string prefix = path.empty() ? "" : std::string(path) + ".";
  Names names;
  for (auto entry = entries_.lower_bound(prefix); entry != entries_.end() && entry->first.starts_with(prefix);
       ++entry) {
    const std::string_view rest = std::string_view(entry->first).substr(prefix.size());
    add_once(names, rest.substr(0, rest.find('.')));
  }
  return names;
}

}  // namespace tollgate
