#include "policy/load/load_rules.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <memory>
#include <set>
#include <span>

#include "policy/load/document.h"
#include "policy/load/field_loader.h"
#include "policy/load/keys.h"
#include "policy/rule_parts.h"

namespace tollgate {
namespace {

/// Policies that are older than this field may use its name.
constexpr std::string_view kNameThatLetMayHide = "budget";

using Slots = std::set<Slot>;

void add_slots(const Condition& condition, Slots& slots) {
  for (const FieldMatch& match : condition.matches) {
    slots.insert(slot_of(plain_variable(*match.field)));
  }
  if (condition.when) {
    std::ranges::for_each(condition.when->variables(), [&](const VariableUse& use) { slots.insert(use.slot); });
  }
}

/// `slots` has those of the branches before it.
std::vector<Slot> slots_of(const Rule& rule, Slots slots) {
  for (const RulePart& part : rule_parts(rule)) {
    if (part.exemption != nullptr || part.role == RulePart::Role::message || part.role == RulePart::Role::hint) {
      continue;
    }
    if (part.field != nullptr) {
      slots.insert(slot_of(plain_variable(*part.field)));
    }
    if (part.is_bound()) {
      slots.insert(slot_of({Scope::most, part.field}));
    }
    if (part.expression != nullptr) {
      std::ranges::for_each(part.expression->variables(), [&](const VariableUse& use) { slots.insert(use.slot); });
    }
  }
  return {slots.begin(), slots.end()};
}

void add_lists(const auto& slots, Lists& lists) {
  for (const Slot slot : slots) {
    const Lists& its = variable_at(slot).field->lists;
    lists = {lists.qos || its.qos, lists.reservation || its.reservation};
  }
}

bool has_bounds_of(const Rule& rule, const Limit& wider) {
  const auto own = std::ranges::find(rule.limits, wider.field, &Limit::field);
  return own != rule.limits.end() && (!wider.max || own->max) && (!wider.min || own->min);
}

/// Gives a group's exception to a rule inside, as far as it bears on that rule.
void inherit_exemption(Exemption exemption, Rule& rule) {
  const bool widens = !exemption.limits.empty();
  std::erase_if(exemption.limits, [&](const Limit& wider) { return !has_bounds_of(rule, wider); });
  if (widens ? !exemption.limits.empty() : rule.checks_job()) {
    rule.exemptions.push_back(std::move(exemption));
  }
}

/// What an entry of `rules` or `first` takes over from the policy and the groups around it.
struct Surroundings {
  /// It has the settings and the place.
  Rule defaults;
  /// The mildest `mode` that a group states.
  Mode strictest = Mode::enforce;
  /// What the branches before it read.
  Slots slots = {};
  std::size_t depth = 0;
  /// A later branch follows it.
  bool may_only_stop = false;
};

class RuleLoader {
 public:
  RuleLoader(Policy& policy, Diagnostics& diagnostics)
      : policy_(&policy),
        vocabulary_(rule_vocabulary(policy.constants)),
        fields_(vocabulary_, policy.references, diagnostics),
        reader_(diagnostics),
        references_(&policy.references) {}

  void read_policy(const YamlNode& top) {
    Surroundings around;
    read_manner(top, around.defaults);
    policy_->accept_on_error = around.defaults.accept_on_error;
    define_names(top.find("let"), &policy_->definitions);
    fields_.take_reads();  // a name counts as read where it is used
    for (const YamlNode& node : reader_.items(top.find("rules"))) {
      read_entry(node, around);
    }
    for (Rule& rule : policy_->rules) {
      add_lists(rule.slots, rule.lists);
      add_lists(rule.reads, rule.lists);
      for (const Group* group : groups_of(rule)) {
        rule.lists = {rule.lists.qos || group->lists.qos, rule.lists.reservation || group->lists.reservation};
      }
    }
  }

 private:
  /// The keys that a rule, a group and the top of the file share.
  void read_manner(const YamlNode& node, Rule& rule) {
    rule.mode = reader_.choice<Mode>(node.find("mode"), {"enforce", "warn", "audit"}).value_or(rule.mode);
    rule.refuses_whole_list =
        reader_.choice<bool>(node.find("partition_lists"), {"drop", "refuse"}).value_or(rule.refuses_whole_list);
    rule.accept_on_error =
        reader_.choice<bool>(node.find("on_error"), {"refuse", "accept"}).value_or(rule.accept_on_error);
  }

  /// Adds a rule, or the rules of a group, to the policy.
  Branch read_entry(const YamlNode& node, const Surroundings& around) {
    const bool is_group = members_of(node) != nullptr;
    if (!read_section(reader_, &node, is_group ? kGroupSection : kRuleSection)) {
      return {};
    }
    const std::size_t first_reference = references_->size();
    const std::size_t first_rule = policy_->rules.size();
    Rule head = around.defaults;
    read_id(node, head);
    head.description = reader_.text(node.find("description")).value_or("");
    read_manner(node, head);
    head.mode = std::max(head.mode, around.strictest);
    read_during(node.find("during"), head);
    const Names defined = define_names(node.find("let"));
    head.condition = {fields_.matches(node.find("match")), fields_.condition(node.find("when"))};
    Branch branch{head.id, head.condition, head.on_submit, head.on_update};
    if (is_group) {
      read_group(node, head, around);
    } else {
      read_rule(node, std::move(head), around);
    }
    keep_to_clusters(*references_, first_reference, clusters_of(branch.condition));
    forget_names(defined);
    check_keys(node);
    std::ranges::for_each(node.entries, [&](const YamlEntry& it) { check_block_text(it.value); });
    branch.is_audited = std::ranges::all_of(std::span(policy_->rules).subspan(first_rule),
                                            [](const Rule& rule) { return rule.mode == Mode::audit; });
    return branch;
  }

  /// `head` has the keys that a group shares with a rule.
  void read_group(const YamlNode& node, const Rule& head, Surroundings inside) {
    fields_.take_reads();  // each of its rules counts what the condition reads
    if (!check_members(node, head, ++inside.depth)) {
      return;
    }
    const auto group = std::make_shared<Group>(Group{head.id, head.description, head.condition, head.place});
    group->begin = static_cast<std::uint32_t>(policy_->rules.size());
    const std::vector<YamlNode>& members = members_of(node)->items;
    const bool has_branches = node.find("first") != nullptr;
    if (has_branches) {
      group->branches.resize(members.size());
    }
    inside.defaults = head;
    if (node.find("mode") != nullptr) {
      inside.strictest = head.mode;
    }
    add_slots(head.condition, inside.slots);
    for (std::size_t entry = 0; entry < members.size(); ++entry) {
      inside.defaults.place = {group, entry};
      inside.may_only_stop = has_branches && entry + 1 < members.size();
      Branch branch = read_entry(members[entry], inside);
      if (has_branches) {
        add_slots(branch.condition, inside.slots);
        group->branches[entry] = std::move(branch);
      }
    }
    group->end = static_cast<std::uint32_t>(policy_->rules.size());
    add_lists(inside.slots, group->lists);
    read_group_exemptions(node.find("except"), std::span(policy_->rules).subspan(group->begin));
  }

  /// False if the group's entries cannot be read.
  bool check_members(const YamlNode& node, const Rule& head, std::size_t depth) {
    const YamlNode& members = *members_of(node);
    if (node.find("rules") != nullptr && node.find("first") != nullptr) {
      reader_.error(head.span, "a group has `rules` or `first`, not both", "make one of them a group inside the other");
    } else if (depth > kMaxGroupDepth) {
      reader_.error(head.span, fmt::format("groups nest at most {} deep", kMaxGroupDepth),
                    "join two of their conditions with `&&`");
    } else if (members.items.empty()) {
      reader_.error(head.span, "this group has no list of rules", "begin each with `- id:`");
    } else {
      return true;
    }
    return false;
  }

  void read_group_exemptions(const YamlNode* node, std::span<Rule> rules) {
    for (const YamlNode& entry : YamlReader::one_or_more(node)) {
      const Exemption exemption = read_exemption(entry, rules);
      const std::vector<Slot> reads = fields_.take_reads();
      for (Rule& rule : rules) {
        inherit_exemption(exemption, rule);
        rule.reads.insert(rule.reads.end(), reads.begin(), reads.end());
      }
      if (std::ranges::none_of(rules, &Rule::checks_job)) {
        reader_.warn({WarningKind::idle_exception, rules.empty() ? "" : rules.front().id}, entry.span,
                     "`except` lifts only checks, and this group has none",
                     "to spare someone a rewrite, say so in `when`");
      }
    }
  }

  void read_rule(const YamlNode& node, Rule rule, const Surroundings& around) {
    fields_.add_rewrites(node.find("default"), Rewrite::Kind::fill, rule.rewrites);
    fields_.add_rewrites(node.find("set"), Rewrite::Kind::set, rule.rewrites);
    fields_.add_rewrites(node.find("add"), Rewrite::Kind::add, rule.rewrites);
    rule.limits = fields_.limits(node.find("limit"));
    rule.refuse = fields_.message(node.find("refuse"));
    rule.warn = fields_.message(node.find("warn"));
    rule.hint = fields_.message(node.find("hint"));
    rule.caps = reader_.choice<bool>(node.find("over"), {"refuse", "cap"}).value_or(false);
    rule.unsure =
        reader_.choice<Unsure>(node.find("unsure"), {"refuse", "warn", "accept", "fix"}).value_or(Unsure::refuse);
    for (const YamlNode& entry : YamlReader::one_or_more(node.find("except"))) {
      Exemption exemption = read_exemption(entry, {&rule, 1});
      rule.exemptions.push_back(std::move(exemption));
    }
    if (!around.may_only_stop) {
      check_has_action(node, rule);
    }
    rule.slots = slots_of(rule, around.slots);
    rule.reads = fields_.take_reads();
    rule.reads.insert(rule.reads.end(), around.slots.begin(), around.slots.end());
    policy_->rules.push_back(std::move(rule));
  }

  void read_id(const YamlNode& node, Rule& rule) {
    const YamlNode* id = node.find("id");
    rule.span = id != nullptr ? id->span : node.span;
    const auto text = reader_.text(id);
    if (!text) {
      return;
    }
    rule.id = *text;
    const auto is_allowed = [](unsigned char byte) {
      return std::isalnum(byte) != 0 || byte == '_' || byte == '-' || byte == '.' || byte >= 0x80;
    };
    if (rule.id.empty() || !std::ranges::all_of(rule.id, is_allowed)) {
      reader_.error(rule.span, fmt::format("`{}` cannot be an id", rule.id),
                    "use letters, digits, `_`, `.` and `-`, as in `cores-per-node`");
    } else if (const auto [first, is_new] = ids_.emplace(rule.id, rule.span); !is_new && repeats_++ < kMaxDiagnostics) {
      reader_.error(rule.span, fmt::format("the id `{}` is used twice", rule.id),
                    fmt::format("the first is on line {}{}; give each rule its own", first->second.line(),
                                first->second.source == rule.span.source ? "" : " of " + first->second.source->name));
    }
  }

  Names define_names(const YamlNode* node, decltype(Policy::definitions)* kept = nullptr) {
    Names defined;
    for (const auto& [key, value] : reader_.entries(node)) {
      const std::string& name = key.text;
      const auto is_allowed = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_'; };
      if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 ||
          !std::ranges::all_of(name, is_allowed)) {
        reader_.error(key.span, fmt::format("`{}` cannot be a name", name),
                      "use letters, digits and `_`, as in `free_nodes`");
      } else if ((vocabulary_.find(name) != nullptr &&
                  (name != kNameThatLetMayHide || !vocabulary_.find(name)->slot)) ||
                 vocabulary_.has_names_under(name) || contains({"true", "false", "null", "unlimited", "in"}, name)) {
        reader_.error(key.span, fmt::format("the name `{}` is taken", name), "choose another");
      } else if (const auto expression = fields_.expression(&value, Type::any)) {
        expression->define_as(defined.emplace_back(name), vocabulary_);
        if (kept != nullptr) {
          kept->emplace_back(name, *expression);
        }
      } else {
        // Its uses are then no further errors.
        vocabulary_.add_variable(defined.emplace_back(name), Type::any, slot_of(plain_variable(job_fields().front())));
      }
    }
    return defined;
  }

  void forget_names(const Names& defined) {
    std::ranges::for_each(defined, [&](const std::string& name) { vocabulary_.remove(name); });
    if (contains(defined, kNameThatLetMayHide)) {
      const Field& hidden = *find_field(fact_fields(), kNameThatLetMayHide);
      vocabulary_.add_variable(std::string(hidden.name), hidden.type, slot_of({Scope::fact, &hidden}));
    }
  }

  /// It can only narrow what the groups around it allow.
  void read_during(const YamlNode* node, Rule& rule) {
    if (node == nullptr) {
      return;
    }
    bool on_submit = false;
    bool on_update = false;
    for (const YamlNode& item : YamlReader::one_or_more(node)) {
      if (const auto is_update = reader_.choice<bool>(&item, {"submit", "update"})) {
        (*is_update ? on_update : on_submit) = true;
      }
    }
    rule.on_submit = rule.on_submit && on_submit;
    rule.on_update = rule.on_update && on_update;
  }

  /// `rules` are one rule, or those of a group.
  Exemption read_exemption(const YamlNode& node, std::span<const Rule> rules) {
    const std::size_t first_reference = references_->size();
    Exemption exemption{.span = node.span};
    if (node.kind != YamlNode::Kind::map) {
      reader_.error(node.span, "an exception says whom it is for", "write it like `{user: carol, until: 2027-03-01}`");
      return exemption;
    }
    exemption.condition = {fields_.matches(&node, {"when", "until", "limit", "reason"}),
                           fields_.condition(node.find("when"))};
    exemption.until = reader_.instant(node.find("until"), vocabulary_.zone);
    exemption.reason = reader_.text(node.find("reason")).value_or("");
    exemption.limits = fields_.limits(node.find("limit"));
    keep_to_clusters(*references_, first_reference, clusters_of(exemption.condition));
    if (const YamlNode* limit = node.find("limit");
        limit != nullptr && limit->kind != YamlNode::Kind::scalar && limit->entries.empty()) {
      reader_.error(limit->span, "`limit` names no field", "name one, or remove it to lift the rule");
    }
    for (const Limit& wider : exemption.limits) {
      if (std::ranges::none_of(rules, [&](const Rule& rule) { return has_bounds_of(rule, wider); })) {
        reader_.error(node.find("limit")->span,
                      fmt::format("the rule has no such bound on `{}` to widen", wider.field->name),
                      "for a further limit, write another rule");
      }
    }
    for (const FieldMatch& match : exemption.condition.matches) {
      if (std::ranges::any_of(rules, [&](const Rule& rule) { return has_bounds_of(rule, {match.field, {}, {}}); })) {
        reader_.warn({WarningKind::exact_exception, rules.front().id}, match.span,
                     fmt::format("this exempts only a job whose `{}` is exactly that", match.field->name),
                     fmt::format("to raise the limit, write `limit: {{{}: ...}}` in the exception", match.field->name));
      }
    }
    const auto says_whom = [](const YamlEntry& it) { return it.key.text != "reason" && it.key.text != "limit"; };
    if (std::ranges::none_of(node.entries, says_whom)) {
      reader_.error(node.span, "this exception would lift the rule for everyone, for ever",
                    "add `user`, `group`, `account`, `when` or `until`");
    }
    return exemption;
  }

  /// A key or a rule that is indented too far below `>` or `|` becomes a part of the text.
  void check_block_text(const YamlNode& value) {
    static const RE2& kBlock = *new RE2(R"([>|].*\n+( +))");  // the plugin's threads outlive static destructors
    const Span& span = value.span;
    const std::string& text = span.source->text;
    std::string indent;
    if (re2::StringPiece rest(text.data() + span.offset, text.size() - span.offset);
        value.kind != YamlNode::Kind::scalar || !RE2::Consume(&rest, kBlock, &indent)) {
      return;
    }
    for (std::size_t at = text.find('\n', span.offset); at != std::string::npos; at = text.find('\n', at + 1)) {
      const std::string_view line = std::string_view(text).substr(at + 1, text.find('\n', at + 1) - at - 1);
      const std::size_t start = line.find_first_not_of(" -{");
      if (start == std::string_view::npos) {
        continue;
      }
      if (!line.starts_with(indent)) {
        return;
      }
      const std::string_view key = line.substr(start, line.find(':') - start);
      if (start + key.size() < line.size() && std::ranges::count(kRuleSection.keys, key, &Key::name) > 0) {
        reader_.warn({WarningKind::ignored_key, std::string(key)}, {span.source, at + 1 + start, key.size()},
                     fmt::format("this `{}` is a part of the text above it, and has no effect", key), "indent it less");
        return;
      }
    }
  }

  void check_has_action(const YamlNode& node, const Rule& rule) {
    const Names actions = {"default", "set", "add", "limit", "refuse", "warn"};
    const auto is_action = [&](const YamlEntry& entry) {
      return contains(actions, entry.key.text) ||
             (entry.key.text != "id" && nearest(entry.key.text, actions) &&
              std::ranges::count(kRuleSection.keys, entry.key.text, &Key::name) == 0);
    };
    if (std::ranges::none_of(node.entries, is_action)) {
      reader_.error(rule.span, "this rule does nothing", "give it one of " + join(actions, ", "));
    }
  }

  void check_keys(const YamlNode& node) {
    for (const YamlEntry& entry : node.entries) {
      if ((entry.key.text == "over" || entry.key.text == "unsure") && node.find("limit") == nullptr) {
        reader_.error(entry.key.span, fmt::format("`{}` has no `limit` to act on", entry.key.text),
                      "add one, or remove it");
      }
      const bool takes_fields = contains({"match", "default", "set", "add", "limit"}, entry.key.text);
      if (takes_fields && entry.value.kind == YamlNode::Kind::null) {
        reader_.error(entry.key.span, fmt::format("`{}` names no field", entry.key.text),
                      "indent its fields further than the key");
      }
    }
  }

  Policy* policy_;
  Vocabulary vocabulary_;
  FieldLoader fields_;
  YamlReader reader_;
  std::vector<ClusterReference>* references_;
  std::map<std::string, Span> ids_;
  std::size_t repeats_ = 0;
};

}  // namespace

void load_rules(const YamlNode& top, Policy& policy, Diagnostics& diagnostics) {
  RuleLoader(policy, diagnostics).read_policy(top);
  policy.index = RuleIndex(policy.rules);
  const auto is_read = [&](Field::Origin origin) {
    const auto has_origin = [&](Slot slot) { return variable_at(slot).field->origin == origin; };
    return std::ranges::any_of(policy.rules, [&](const Rule& rule) {
      return std::ranges::any_of(rule.reads, has_origin) || std::ranges::any_of(rule.slots, has_origin);
    });
  };
  policy.reads_queue = is_read(Field::Origin::queue);
  policy.reads_totals = is_read(Field::Origin::components);
}

}  // namespace tollgate
