#include "policy/load/document.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "core/yaml_reader.h"
#include "policy/load/load_tables.h"

namespace tollgate {
namespace {

constexpr std::size_t kMostIncludedFiles = 32;

YamlNode* find_entry(YamlNode& map, std::string_view key) {
  const auto found = std::ranges::find_if(map.entries, [&](const YamlEntry& it) { return it.key.text == key; });
  return found == map.entries.end() ? nullptr : &found->value;
}

std::string id_of(const YamlNode& rule) { return rule.find("id") != nullptr ? rule.find("id")->text : ""; }

/// Adds the items of one more file. Each takes the place of an earlier file's item with the same name.
template <typename Item>
void merge_items(std::vector<Item>& merged, std::span<const Item> items, const auto& name_of) {
  std::map<std::string, std::size_t> places;
  for (std::size_t place = 0; place < merged.size(); ++place) {
    places.emplace(name_of(merged[place]), place);
  }
  for (const Item& item : items) {
    if (const auto earlier = places.extract(name_of(item)); earlier && !earlier.key().empty()) {
      merged[earlier.mapped()] = item;
    } else {
      merged.push_back(item);
    }
  }
}

std::span<YamlNode> editable_members(YamlNode& entry) {
  YamlNode* members = find_entry(entry, entry.find("first") != nullptr ? "first" : "rules");
  return members != nullptr ? std::span(members->items) : std::span<YamlNode>();
}

/// Calls `visit` for every rule and group inside `entry`, at any depth.
void visit_members(YamlNode& entry, const auto& visit) {
  for (YamlNode& member : editable_members(entry)) {
    visit(member);
    visit_members(member, visit);
  }
}

/// Adds the rules and groups of one more file. Each takes the place of an earlier one with its id, also in a group.
void merge_rules(std::vector<YamlNode>& merged, std::span<const YamlNode> entries) {
  std::map<std::string, const YamlNode*> unplaced;
  for (const YamlNode& entry : entries) {
    unplaced.emplace(id_of(entry), &entry);
  }
  unplaced.erase("");
  std::set<const YamlNode*> placed;
  const auto replace_in = [&](YamlNode& group, const auto& self) -> void {
    for (YamlNode& member : editable_members(group)) {
      if (const auto later = unplaced.extract(id_of(member))) {
        member = *later.mapped();
        placed.insert(later.mapped());
      } else {
        self(member, self);
      }
    }
  };
  for (YamlNode& earlier : merged) {
    if (!unplaced.contains(id_of(earlier))) {
      replace_in(earlier, replace_in);
    }
  }
  std::vector<YamlNode> rest;
  std::ranges::copy_if(entries, std::back_inserter(rest), [&](const YamlNode& it) { return !placed.contains(&it); });
  merge_items(merged, std::span<const YamlNode>(rest), id_of);
}

/// Gives a file's default to each rule that neither has that key nor is in a group that has it.
void pass_down(const YamlEntry& setting, YamlNode& entry) {
  if (entry.kind != YamlNode::Kind::map || entry.find(setting.key.text) != nullptr) {
    return;
  }
  if (members_of(entry) == nullptr) {
    entry.entries.push_back(setting);
  }
  for (YamlNode& member : editable_members(entry)) {
    pass_down(setting, member);
  }
}

class IncludeReader {
 public:
  IncludeReader(const Source& policy, const ReadNamedFile& read_named_file, Diagnostics& diagnostics)
      : folder_(policy.base.empty() ? std::filesystem::path(policy.name).parent_path()
                                    : std::filesystem::path(policy.base)),
        read_(&read_named_file),
        diagnostics_(&diagnostics),
        yaml_(diagnostics),
        open_{std::filesystem::path(policy.name).filename().string()} {}

  void merge_into(YamlNode& top) {
    take_in(top);
    for (auto& [key, merged] :
         {std::pair("rules", &rules_), {"let", &definitions_}, {"tables", &tables_}, {"gpu_types", &gpu_types_}}) {
      std::erase_if(top.entries, [name = key](const YamlEntry& it) { return it.key.text == name; });
      merged->span = top.span;
      top.entries.push_back({{YamlNode::Kind::scalar, top.span, key}, std::move(*merged)});
    }
  }

 private:
  void take_in(const YamlNode& file) {
    for (const YamlNode& item : YamlReader::one_or_more(file.find("include"))) {
      if (yaml_.is_scalar(&item, "a file's name")) {
        include(item);
        const std::string name = from_policy_folder(item.text);
        const std::set<std::string> further = below_[name];
        below_[open_.back()].insert(further.begin(), further.end());
        below_[open_.back()].insert((folder_ / name).string());
      }
    }
    warn_of_clashes(file);
    const auto key_of = [](const YamlEntry& entry) { return entry.key.text; };
    merge_rules(rules_.items, yaml_.items(file.find("rules")));
    merge_items(definitions_.entries, yaml_.entries(file.find("let")), key_of);
    merge_items(tables_.entries, yaml_.entries(file.find("tables")), key_of);
    merge_items(gpu_types_.entries, yaml_.entries(file.find("gpu_types")), key_of);
  }

  /// A file replaces on purpose only the rules of files that it includes.
  void warn_of_clashes(const YamlNode& file) {
    std::map<std::string, std::string> file_of_id;
    const auto note = [&](const YamlNode& rule) {
      if (!below_[open_.back()].contains(rule.span.source->name)) {
        file_of_id.emplace(id_of(rule), rule.span.source->name);
      }
    };
    for (YamlNode& rule : rules_.items) {
      note(rule);
      visit_members(rule, note);
    }
    for (const YamlNode& rule : YamlReader::one_or_more(file.find("rules"))) {
      if (const auto other = file_of_id.find(id_of(rule)); other != file_of_id.end() && !other->first.empty()) {
        yaml_.warn({WarningKind::replaced_rule, other->first}, rule.find("id")->span,
                   fmt::format("this replaces the rule `{}` of {}", other->first, other->second),
                   "give it another id; or, if that is meant, include that file in this one");
      }
    }
  }

  /// A file names others from its own folder.
  [[nodiscard]] std::string from_policy_folder(const std::string& name) const {
    return (std::filesystem::path(open_.back()).parent_path() / name).lexically_normal().string();
  }

  void include(const YamlNode& item) {
    const std::string name = from_policy_folder(item.text);
    if (const auto first = std::ranges::find(open_, name); first != open_.end()) {
      yaml_.error(item.span,
                  fmt::format("the includes form a cycle: {}, {}", join(Names(first, open_.end()), ", "), name),
                  "remove one of them");
      return;
    }
    if (contains(seen_, name)) {
      return;
    }
    if (seen_.size() == kMostIncludedFiles) {
      yaml_.error(item.span, fmt::format("past the limit of {} included files", kMostIncludedFiles));
      return;
    }
    seen_.push_back(name);
    auto text = yaml_.parsed(&item, "a file's name", [&](const std::string&) { return (*read_)(name); });
    auto file = text ? parse_yaml({(folder_ / name).string(), std::move(*text)}, *diagnostics_) : std::nullopt;
    if (file && file->kind == YamlNode::Kind::null) {
      yaml_.error(item.span, fmt::format("`{}` is empty", name),
                  "write `rules: []` in a file that is meant to have none");
    } else if (file && has_known_keys(*file)) {
      open_.push_back(name);
      localise(*file);
      take_in(*file);
      open_.pop_back();
    }
  }

  bool has_known_keys(const YamlNode& file) {
    const Names left_out = {"site",    "help",         "timezone",       "gpu_mem_partitions",
                            "billing", "decision_log", "accept_warnings"};
    Names known = {"version", "include", "let", "rules", "tables", "gpu_types", "mode", "partition_lists", "on_error"};
    known.insert(known.end(), left_out.begin(), left_out.end());
    for (const YamlEntry& entry : file.entries) {
      if (contains(left_out, entry.key.text)) {
        yaml_.warn({WarningKind::ignored_key, entry.key.text}, entry.key.span,
                   fmt::format("`{}` has no effect in an included file", entry.key.text),
                   "move it to the policy itself");
      }
    }
    if (file.find("version") != nullptr) {
      yaml_.version(file, 1);
    }
    return yaml_.map(&file, "an included file", known);
  }

  /// Makes the file's rules and tables mean the same outside it.
  void localise(YamlNode& file) const {
    const Names defaults = {"mode", "partition_lists", "on_error"};
    if (YamlNode* rules = find_entry(file, "rules")) {
      for (YamlNode& rule : rules->items) {
        for (const YamlEntry& entry : file.entries) {
          if (contains(defaults, entry.key.text)) {
            pass_down(entry, rule);
          }
        }
      }
    }
    if (YamlNode* tables = find_entry(file, "tables")) {
      for (YamlEntry& table : tables->entries) {
        if (is_table_in_file(table.value)) {
          YamlNode* name = find_entry(table.value, "file");
          name->text = from_policy_folder(name->text);
        }
      }
    }
  }

  std::filesystem::path folder_;
  const ReadNamedFile* read_;
  Diagnostics* diagnostics_;
  YamlReader yaml_;
  /// The policy, and the includes that lead to the file being read.
  Names open_;
  Names seen_;
  /// For each file, the paths of all that it includes, directly or not.
  std::map<std::string, std::set<std::string>> below_;
  YamlNode rules_{YamlNode::Kind::list};
  YamlNode definitions_{YamlNode::Kind::map};
  YamlNode tables_{YamlNode::Kind::map};
  YamlNode gpu_types_{YamlNode::Kind::map};
};

}  // namespace

const YamlNode* members_of(const YamlNode& entry) {
  return entry.find(entry.find("first") != nullptr ? "first" : "rules");
}

std::optional<YamlNode> parse_policy(Source source, const ReadNamedFile& read_named_file, Diagnostics& diagnostics) {
  IncludeReader includes(source, read_named_file, diagnostics);
  auto top = parse_yaml(std::move(source), diagnostics);
  if (top && top->find("include") != nullptr) {
    includes.merge_into(*top);
  }
  return top;
}

}  // namespace tollgate
