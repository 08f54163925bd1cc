#include <algorithm>

#include "cli/commands/explain.h"

namespace tollgate::cli {
namespace {

Json minutes_json(std::chrono::minutes time) { return time >= kUnlimitedTime ? Json() : Json(time.count()); }

/// The counts as the client sends them, which are not always those typed.
Json received_json(const Request& request) {
  Json json = Json::object();
  for (const auto& [name, count] :
       std::initializer_list<std::pair<const char*, Request::Count>>{{"min_nodes", request.min_nodes},
                                                                     {"max_nodes", request.max_nodes},
                                                                     {"tasks", request.tasks},
                                                                     {"cpus_per_task", request.cpus_per_task},
                                                                     {"min_cpus", request.min_cpus},
                                                                     {"min_cpus_per_node", request.min_cpus_per_node},
                                                                     {"tasks_per_node", request.tasks_per_node},
                                                                     {"tasks_per_socket", request.tasks_per_socket},
                                                                     {"tasks_per_core", request.tasks_per_core},
                                                                     {"tasks_per_gpu", request.tasks_per_gpu},
                                                                     {"sockets_per_node", request.sockets_per_node},
                                                                     {"cores_per_socket", request.cores_per_socket},
                                                                     {"threads_per_core", request.threads_per_core}}) {
    if (count) {
      json[name] = *count;
    }
  }
  return json;
}

Json ranges_json(const Request& job, const Cluster& cluster) {
  Json json = Json::object();
  for (const auto& [partition, forecast] : forecasts_of(job, cluster)) {
    Json& ranges = json[partition] = {{"fits", forecast.fits}};
    for (std::size_t index = 0; index < kQuantityCount; ++index) {
      const Range& range = forecast.ranges.at(index);
      ranges[kQuantityNames.at(index)] = {{"least", number_json(range.least)}, {"most", number_json(range.most)}};
    }
  }
  return json;
}

/// An entry for each unit; null where none was asked for, or there is none.
Json quote_json(const std::optional<Result<Quote>>& quote) {
  Json json;
  if (!quote || !*quote) {
    return json;
  }
  for (const auto& [unit, amount] : (*quote)->most) {
    json.push_back({{"exact", amount.exact()}, {"amount", number_json(amount)}, {"unit", unit}});
  }
  return json;
}

Json component_json(const SimulationResult& result, const ComponentResult& component) {
  const TimeZone& zone = result.policy->zone;
  Json job = Json::object();
  for (const FieldValue& field : result.fields_of(component.decision.job)) {
    job[std::string(field.name)] = value_json(field.value, field.type, zone);
    if (field.field->content == Field::Content::time_limit && field.value.is_number()) {
      job["time_minutes"] = minutes_json(std::chrono::minutes((field.value.number() / 60).to_integer()));
    }
  }
  Json changes = Json::object();
  for (const FieldValue& field : result.changes_in(component)) {
    changes[std::string(field.name)] = value_json(field.stated, field.type, zone);
  }
  Json trace = Json::array();
  for (const TraceStep& step : component.decision.trace) {
    trace.push_back({{"rule", step.rule},
                     {"phase", phase_name(step.phase)},
                     {"partition", step.partition},
                     {"outcome", outcome_name(step.outcome)},
                     {"detail", step.detail}});
  }
  return {{"job", job},
          {"changes", changes},
          {"received", received_json(component.request)},
          {"ranges", ranges_json(component.decision.job, *result.cluster)},
          {"quote", quote_json(component.quote)},
          {"cost", quote_json(cost_of(result, component))},
          {"trace", trace}};
}

Json fixes_json(const SimulationResult& result) {
  Json fixes = Json::array();
  for (std::size_t index = 0; index < result.components.size(); ++index) {
    const ComponentResult& component = result.components[index];
    if (!component.decision.options_to_add.empty() || !component.decision.options_to_drop.empty()) {
      fixes.push_back({{"add", component.decision.options_to_add}, {"drop", component.decision.options_to_drop}});
      if (component.request.heterogeneous) {
        fixes.back()["component"] = index;
      }
    }
  }
  return fixes;
}

}  // namespace

Json simulation_json(const SimulationResult& result) {
  Json json = {{"verdict", result.accepted() ? "accept" : "refuse"}};
  for (const auto& [key, kind] : kFindingKeys) {
    json[key] = result.rules_with(kind);
  }
  json.update({{"invalid", result.invalid ? Json(*result.invalid) : Json()},
               {"cannot_run", result.cannot_run},
               {"messages", result.messages()},
               {"notes", result.notes},
               {"fixes", fixes_json(result)},
               {"user", *result.owner.name()}});
  if (result.invalid) {
    for (const char* key : {"job", "changes", "received", "ranges"}) {
      json[key] = Json::object();
    }
    json["quote"] = Json();
    json["cost"] = Json();
    json["trace"] = Json::array();
    return json;
  }
  json.update(component_json(result, result.components.front()));
  for (const ComponentResult& component : result.components) {
    if (component.request.heterogeneous) {
      json["components"].push_back(component_json(result, component));
    }
  }
  return json;
}

}  // namespace tollgate::cli
