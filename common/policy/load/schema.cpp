#include "policy/load/schema.h"

#include <nlohmann/json.hpp>

#include "policy/billing/billing.h"
#include "policy/load/field_loader.h"
#include "policy/load/keys.h"

namespace tollgate {
namespace {

using Json = nlohmann::ordered_json;

Json closed_object() { return {{"type", "object"}, {"additionalProperties", false}, {"properties", Json::object()}}; }

Json definition(const std::string& name) { return {{"$ref", "#/definitions/" + name}}; }

Json either(std::initializer_list<Json> choices) { return {{"anyOf", Json::array_t(choices)}}; }

/// Beside a `$ref`, draft 7 ignores every other keyword.
Json described(Json schema, std::string_view description) {
  if (schema.contains("$ref")) {
    schema = {{"allOf", Json::array({schema})}};
  }
  schema["description"] = description;
  return schema;
}

Json section_schema(const Section& section) {
  Json schema = closed_object();
  for (const Key& key : section.keys) {
    schema["properties"][std::string(key.name)] = described(Json::parse(key.schema), key.description);
    if (key.required) {
      schema["required"].push_back(key.name);
    }
  }
  return schema;
}

Json field_schema(const Type& type, FieldUse use) {
  Json one = definition("names");
  if (type.is_measure() || type.is(Type::boolean)) {
    const std::string name = type.is(Type::boolean) ? "boolean" : type.describe().substr(2);
    one = use == FieldUse::match ? either({definition(name), {{"type", "array"}, {"items", definition(name)}}})
                                 : either({definition(name), definition("template")});
  }
  if (use == FieldUse::limit) {
    Json bounds = closed_object();
    bounds["properties"] = {{"min", one}, {"max", one}};
    return either({one, bounds});
  }
  return use == FieldUse::write ? either({one, {{"type", "null"}}}) : one;
}

Json fields_schema(FieldUse use) {
  Json schema = closed_object();
  for (const std::string& key : field_keys(use)) {
    const Field& field = *field_for_key(key);
    schema["properties"][key] = described(field_schema(field.type, use), field.description);
  }
  return schema;
}

}  // namespace

std::string json_schema() {
  Json definitions = Json::parse(R"json({
    "names": {"type": ["string", "number", "array"], "items": {"type": ["string", "number"]}},
    "boolean": {"enum": [true, false, "true", "false", "yes", "no", "on", "off"]},
    "number": {"type": ["number", "string"], "pattern": "^[0-9./eE+ -]+$"},
    "duration": {"type": ["string", "integer"], "pattern": "^([0-9].*[a-zA-Z]|[0-9]+-[0-9:]+|[0-9]+:[0-9]+:[0-9]+|[a-zA-Z]+)$"},
    "size": {"type": ["string", "integer"], "maximum": 0, "pattern": "^(0|[0-9.]+ ?[kmgtpKMGTP]([iI]?[bB])?)$"},
    "date": {"type": "string", "pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}"},
    "entry": {"if": {"anyOf": [{"required": ["rules"]}, {"required": ["first"]}]},
              "then": {"allOf": [{"$ref": "#/definitions/group"}, {"not": {"required": ["rules", "first"]}}]},
              "else": {"$ref": "#/definitions/rule"}},
    "template": {"type": "string", "pattern": "\\$\\{"}
  })json");
  definitions["match"] = fields_schema(FieldUse::match);
  definitions["write"] = fields_schema(FieldUse::write);
  definitions["add"] = fields_schema(FieldUse::add);
  definitions["limit"] = fields_schema(FieldUse::limit);
  definitions["exception"] = definitions["match"];
  definitions["exception"]["properties"].update(section_schema(kExceptionSection)["properties"]);
  for (const Section& section :
       {kGpuTypeSection, kTableFileSection, kDecisionLogSection, kRuleSection, kGroupSection}) {
    definitions[std::string(section.name)] = section_schema(section);
  }
  for (const Section& section : billing_sections()) {
    definitions[std::string(section.name)] = section_schema(section);
  }
  Json schema = {{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "tollgate policy"}};
  schema.update(section_schema(kPolicySection));
  schema["definitions"] = definitions;
  return schema.dump(2) + "\n";
}

}  // namespace tollgate
