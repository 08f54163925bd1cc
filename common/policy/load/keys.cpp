#include "policy/load/keys.h"

#include <array>

#include "core/yaml_reader.h"

namespace tollgate {
namespace {

constexpr std::string_view kTextSchema = R"({"type": "string"})";
constexpr std::string_view kModeSchema = R"({"enum": ["enforce", "warn", "audit"]})";
constexpr std::string_view kListsSchema = R"({"enum": ["drop", "refuse"]})";
constexpr std::string_view kOnErrorSchema = R"({"enum": ["refuse", "accept"]})";
constexpr std::string_view kWhenSchema = R"({"type": ["string", "boolean"]})";
constexpr std::string_view kTablesSchema = R"({"type": ["object", "null"], "additionalProperties": {
    "if": {"type": "object", "required": ["file", "live"]}, "then": {"$ref": "#/definitions/table_file"}}})";
constexpr std::string_view kIdSchema = R"({"type": ["string", "integer"]})";
constexpr std::string_view kLetSchema =
    R"({"type": "object", "additionalProperties": {"type": ["string", "number", "boolean"]}})";
constexpr std::string_view kMatchSchema = R"({"$ref": "#/definitions/match"})";
constexpr std::string_view kExceptSchema =
    R"({"anyOf": [{"$ref": "#/definitions/exception"}, {"type": "array", "items": {"$ref": "#/definitions/exception"}}]})";
constexpr std::string_view kDuringSchema =
    R"({"anyOf": [{"enum": ["submit", "update"]}, {"type": "array", "items": {"enum": ["submit", "update"]}}]})";
constexpr std::string_view kEntriesSchema =
    R"({"type": "array", "minItems": 1, "items": {"$ref": "#/definitions/entry"}})";

constexpr auto kPolicyKeys = std::to_array<Key>({
    {"version", R"({"enum": [1, "1"]})", "The format's version: 1", true},
    {"include", R"({"$ref": "#/definitions/names"})",
     "Files whose rules, `let`, tables and GPU types come first; one with the same id or name is replaced"},
    {"site", kTextSchema, "The name that a refusal opens with"},
    {"help", kTextSchema, "A link that ends every refusal"},
    {"timezone", kTextSchema, "The IANA zone of dates and times of day; UTC by default"},
    {"mode", kModeSchema, "Every rule's default `mode`"},
    {"partition_lists", kListsSchema, "Every rule's default `partition_lists`"},
    {"on_error", kOnErrorSchema, "Every rule's default `on_error`"},
    {"gpu_types", R"({"type": ["object", "null"], "additionalProperties": {"$ref": "#/definitions/gpu_type"}})",
     "What each type of GPU is; expressions read it as `gpu_types`"},
    {"gpu_mem_partitions", R"({"$ref": "#/definitions/names"})",
     "The partitions that `--gpu-mem` may pick for a job that names none; without it, it picks only the GPU"},
    {"tables", kTablesSchema, "Named lists, maps and values for expressions"},
    {"let", kLetSchema, "Names for expressions, which every rule can use"},
    {"rules", R"({"type": ["array", "null"], "items": {"$ref": "#/definitions/entry"}})",
     "The rules and groups, in order"},
    {"billing", R"({"$ref": "#/definitions/billing"})", "Prices"},
    {"decision_log", R"({"$ref": "#/definitions/decision_log"})", "How much of the decision log is kept"},
    {"accept_warnings", R"({"$ref": "#/definitions/names"})", "The ids of warnings that are no longer shown"},
});

constexpr auto kDecisionLogKeys = std::to_array<Key>({
    {"days", R"({"$ref": "#/definitions/number"})", "For how many days; 30 by default"},
    {"size", R"({"$ref": "#/definitions/size"})", "The most that it takes on disk; 1GiB by default"},
});

constexpr auto kTableFileKeys = std::to_array<Key>({
    {"file", kTextSchema, "Its name, from the policy's folder", true},
    {"live", R"({"$ref": "#/definitions/boolean"})", "A program rewrites it"},
    {"max_age", R"({"$ref": "#/definitions/duration"})", "The age at which a live file is reported"},
});

constexpr auto kGpuTypeKeys = std::to_array<Key>({
    {"memory", R"({"$ref": "#/definitions/size"})", "Its own memory"},
    {"share", R"({"$ref": "#/definitions/number"})", "How much of a whole GPU it is, such as `1/7`; 1 by default"},
});

constexpr auto kRuleKeys = std::to_array<Key>({
    {"id", kIdSchema, "Names the rule in messages and logs: letters, digits, `_`, `.` and `-`", true},
    {"description", kTextSchema, "What the rule means for users; `publish` prints it"},
    {"let", kLetSchema, "Names for expressions, which the rule's other expressions and later names can use"},
    {"match", kMatchSchema, "Fields, `user`, `group` or `cluster`, each with the value or values that it must have"},
    {"when", kWhenSchema, "An expression that must be true"},
    {"default", R"({"$ref": "#/definitions/write"})", "Fills fields that are still unset, at submission only"},
    {"set", R"({"$ref": "#/definitions/write"})", "Overwrites fields; `null` clears one"},
    {"add", R"({"$ref": "#/definitions/add"})", "Joins lists, keeping the meaning of what is there"},
    {"limit", R"({"$ref": "#/definitions/limit"})", "For each field a maximum, or `{min, max}`"},
    {"refuse", kTextSchema, "Refuses the job with this message"},
    {"warn", kTextSchema, "Accepts the job with this message"},
    {"hint", kTextSchema, "Follows the rule's other messages, and has its rewrites told"},
    {"except", kExceptSchema,
     "Who or what is free of the rule's checks: keys as in `match`, and `when`, `until`, `limit` and `reason`"},
    {"mode", kModeSchema,
     "`enforce` (the default); `warn` accepts, and still rewrites; `audit` only logs, and rewrites nothing"},
    {"during", kDuringSchema, "`submit`, `update`, or both (the default)"},
    {"over", R"({"enum": ["refuse", "cap"]})", "Over a maximum: `refuse` (the default), or `cap` to lower the request"},
    {"unsure", R"({"enum": ["refuse", "warn", "accept", "fix"]})",
     "Where only some placements break a limit: `refuse` (the default), `warn`, `accept`, or `fix` to add the option "
     "that settles it"},
    {"partition_lists", kListsSchema,
     "A check fails in one of several partitions: `drop` it (the default) or `refuse` the job"},
    {"on_error", kOnErrorSchema, "The rule cannot be evaluated: `refuse` the job (the default) or `accept` it"},
});

constexpr auto kGroupKeys = std::to_array<Key>({
    {"id", kIdSchema, "As a rule's", true},
    {"description", kTextSchema, "For `publish`"},
    {"rules", kEntriesSchema, "Rules and groups that all apply"},
    {"first", kEntriesSchema, "Rules and groups of which only the first whose condition holds applies"},
    {"let", kLetSchema, "For all inside"},
    {"match", kMatchSchema, "For all inside"},
    {"when", kWhenSchema, "For all inside"},
    {"except", kExceptSchema, "For all inside"},
    {"mode", kModeSchema, "The strictest inside"},
    {"during", kDuringSchema, "The most inside"},
    {"partition_lists", kListsSchema, "The default inside"},
    {"on_error", kOnErrorSchema, "The default inside"},
});

constexpr auto kExceptionKeys = std::to_array<Key>({
    {"when", kWhenSchema, "An expression that must be true, as must the keys of a `match` written beside it"},
    {"until", R"({"$ref": "#/definitions/date"})", "When it ends; a date means the start of that day"},
    {"limit", R"({"$ref": "#/definitions/limit"})",
     "Wider bounds for fields of the rule's `limit`; nothing is then lifted"},
    {"reason", kTextSchema, "Why it was granted; `explain` shows it"},
});

}  // namespace

const Section kPolicySection{"policy", "the policy", kPolicyKeys};
const Section kGpuTypeSection{"gpu_type", "a GPU type", kGpuTypeKeys};
const Section kTableFileSection{"table_file", "a table in a file", kTableFileKeys};
const Section kDecisionLogSection{"decision_log", "`decision_log`", kDecisionLogKeys};
const Section kRuleSection{"rule", "a rule", kRuleKeys};
const Section kGroupSection{"group", "a group", kGroupKeys};
const Section kExceptionSection{"exception", "an exception", kExceptionKeys};

bool read_section(YamlReader& reader, const YamlNode* node, const Section& section) {
  Names known;
  Names required;
  for (const Key& key : section.keys) {
    known.emplace_back(key.name);
    if (key.required) {
      required.emplace_back(key.name);
    }
  }
  return reader.map(node, section.title, known, required);
}

}  // namespace tollgate
