#include "cli/publish/page.h"

namespace tollgate::cli::publish {
namespace {

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json kind_json(const JobKind& kind) {
  Json limits = Json::object();
  for (const auto& [field, allowed] : kind.limits) {
    limits[std::string(field)] = {{"least", or_null(allowed.least)}, {"most", or_null(allowed.most)}};
  }
  Json example;
  if (kind.example) {
    example["command"] = kind.example->command;
    for (const auto& [unit, amount] : kind.example->most) {
      example["most"][unit] = amount.exact();
    }
  }
  return {{"gpu", or_null(kind.gpu)},
          {"required", kind.required},
          {"defaults", defaults_json(kind)},
          {"limits", limits},
          {"example", example}};
}

}  // namespace

Json defaults_json(const JobKind& kind) {
  Json defaults = Json::object();
  for (const auto& [field, range] : kind.defaults) {
    const bool is_unlimited = field == "time" && range.least >= kUnlimitedTime.count();
    defaults[std::string(field)] =
        is_unlimited ? Json() : Json{{"least", number_json(range.least)}, {"most", number_json(range.most)}};
  }
  return defaults;
}

Json page_json(const Survey& found) {
  Json partitions = Json::array();
  for (const PartitionSurvey& one : found.partitions) {
    Json jobs = Json::array();
    for (const JobKind& kind : one.kinds) {
      jobs.push_back(kind_json(kind));
    }
    partitions.push_back({{"name", one.partition->name}, {"default", one.is_default}, {"jobs", jobs}});
  }
  return {{"markdown", page(found)}, {"partitions", partitions}};
}

}  // namespace tollgate::cli::publish
