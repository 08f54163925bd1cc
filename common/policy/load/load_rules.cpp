#include "policy/load/load_rules.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "policy/load/field_loader.h"
#include "policy/load/keys.h"
#include "policy/rule_parts.h"

namespace tollgate {
namespace {

/// Policies that are older than this field may use its name.
constexpr std::string_view kNameThatLetMayHide = "budget";

std::vector<Slot> slots_of(const Rule& rule) {
  std::set<Slot> slots;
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

Lists lists_of(const Rule& rule) {
  Lists lists;
  for (const std::vector<Slot>* slots : {&rule.slots, &rule.reads}) {
    for (const Slot slot : *slots) {
      const Lists& its = variable_at(slot).field->lists;
      lists = {lists.qos || its.qos, lists.reservation || its.reservation};
    }
  }
  return lists;
}

class RuleLoader {
 public:
  RuleLoader(Policy& policy, Diagnostics& diagnostics)
      : vocabulary_(rule_vocabulary(policy.constants)),
        fields_(vocabulary_, policy.references, diagnostics),
        reader_(diagnostics),
        references_(&policy.references) {}

  /// The keys that a rule and the top of the file share.
  void read_manner(const YamlNode& node, Rule& rule) {
    rule.mode = reader_.choice<Mode>(node.find("mode"), {"enforce", "warn", "audit"}).value_or(rule.mode);
    rule.refuses_whole_list =
        reader_.choice<bool>(node.find("partition_lists"), {"drop", "refuse"}).value_or(rule.refuses_whole_list);
    rule.accept_on_error =
        reader_.choice<bool>(node.find("on_error"), {"refuse", "accept"}).value_or(rule.accept_on_error);
  }

  Rule read(const YamlNode& node, Rule rule) {
    if (!read_section(reader_, &node, kRuleSection)) {
      return rule;
    }
    const std::size_t first_reference = references_->size();
    read_id(node, rule);
    rule.description = reader_.text(node.find("description")).value_or("");
    read_manner(node, rule);
    read_during(node.find("during"), rule);
    const Names defined = define_names(node.find("let"));
    rule.condition = {fields_.matches(node.find("match")), fields_.condition(node.find("when"))};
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
      rule.exemptions.push_back(read_exemption(entry, rule));
    }
    keep_to_clusters(*references_, first_reference, clusters_of(rule.condition));
    std::ranges::for_each(defined, [&](const std::string& name) { vocabulary_.remove(name); });
    const Field& hidden = *find_field(fact_fields(), kNameThatLetMayHide);
    vocabulary_.add_variable(std::string(hidden.name), hidden.type, slot_of({Scope::fact, &hidden}));
    check_completeness(node, rule);
    std::ranges::for_each(node.entries, [&](const YamlEntry& it) { check_block_text(it.value); });
    rule.slots = slots_of(rule);
    rule.reads = fields_.take_reads();
    rule.lists = lists_of(rule);
    return rule;
  }

 private:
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

  Names define_names(const YamlNode* node) {
    Names defined;
    for (const auto& [key, value] : reader_.entries(node)) {
      const std::string& name = key.text;
      const auto is_allowed = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_'; };
      if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 ||
          !std::ranges::all_of(name, is_allowed)) {
        reader_.error(key.span, fmt::format("`{}` cannot be a name", name),
                      "use letters, digits and `_`, as in `free_nodes`");
      } else if ((vocabulary_.find(name) != nullptr && name != kNameThatLetMayHide) ||
                 vocabulary_.has_names_under(name) || contains({"true", "false", "null", "unlimited", "in"}, name)) {
        reader_.error(key.span, fmt::format("the name `{}` is taken", name), "choose another");
      } else if (const auto expression = fields_.expression(&value, Type::any)) {
        expression->define_as(defined.emplace_back(name), vocabulary_);
      } else {
        // Its uses are then no further errors.
        vocabulary_.add_variable(defined.emplace_back(name), Type::any, slot_of(plain_variable(job_fields().front())));
      }
    }
    return defined;
  }

  void read_during(const YamlNode* node, Rule& rule) {
    if (node == nullptr) {
      return;
    }
    rule.on_submit = rule.on_update = false;
    for (const YamlNode& item : YamlReader::one_or_more(node)) {
      if (const auto is_update = reader_.choice<bool>(&item, {"submit", "update"})) {
        (*is_update ? rule.on_update : rule.on_submit) = true;
      }
    }
  }

  Exemption read_exemption(const YamlNode& node, const Rule& rule) {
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
      const auto own = std::ranges::find(rule.limits, wider.field, &Limit::field);
      if (own == rule.limits.end() || (wider.max && !own->max) || (wider.min && !own->min)) {
        reader_.error(node.find("limit")->span,
                      fmt::format("the rule has no such bound on `{}` to widen", wider.field->name),
                      "for a further limit, write another rule");
      }
    }
    for (const FieldMatch& match : exemption.condition.matches) {
      if (std::ranges::count(rule.limits, match.field, &Limit::field) > 0) {
        reader_.warn({WarningKind::exact_exception, rule.id}, match.span,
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

  void check_completeness(const YamlNode& node, const Rule& rule) {
    const Names actions = {"default", "set", "add", "limit", "refuse", "warn"};
    const auto is_action = [&](const YamlEntry& entry) {
      return contains(actions, entry.key.text) ||
             (entry.key.text != "id" && nearest(entry.key.text, actions) &&
              std::ranges::count(kRuleSection.keys, entry.key.text, &Key::name) == 0);
    };
    if (std::ranges::none_of(node.entries, is_action)) {
      reader_.error(rule.span, "this rule does nothing", "give it one of " + join(actions, ", "));
    }
    for (const YamlEntry& entry : node.entries) {
      if ((entry.key.text == "over" || entry.key.text == "unsure") && node.find("limit") == nullptr) {
        reader_.error(entry.key.span, fmt::format("`{}` has no `limit` to act on", entry.key.text),
                      "add one, or remove it");
      }
      const bool takes_fields = entry.key.text == "match" || (contains(actions, entry.key.text) &&
                                                              entry.key.text != "refuse" && entry.key.text != "warn");
      if (takes_fields && entry.value.kind == YamlNode::Kind::null) {
        reader_.error(entry.key.span, fmt::format("`{}` names no field", entry.key.text),
                      "indent its fields further than the key");
      }
    }
  }

  Vocabulary vocabulary_;
  FieldLoader fields_;
  YamlReader reader_;
  std::vector<ClusterReference>* references_;
  std::map<std::string, Span> ids_;
  std::size_t repeats_ = 0;
};

}  // namespace

void load_rules(const YamlNode& top, Policy& policy, Diagnostics& diagnostics) {
  RuleLoader loader(policy, diagnostics);
  Rule defaults;
  loader.read_manner(top, defaults);
  policy.accept_on_error = defaults.accept_on_error;
  for (const YamlNode& node : YamlReader(diagnostics).items(top.find("rules"))) {
    policy.rules.push_back(loader.read(node, defaults));
  }
  policy.index = RuleIndex(policy.rules);
  const auto is_of_queue = [](Slot slot) { return variable_at(slot).field->origin == Field::Origin::queue; };
  policy.reads_queue =
      std::ranges::any_of(policy.rules, [&](const Rule& rule) { return std::ranges::any_of(rule.reads, is_of_queue); });
}

}  // namespace tollgate
