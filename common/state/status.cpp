#include "state/status.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <stdexcept>

#include "core/file.h"

namespace tollgate {
namespace {

using Json = nlohmann::json;

constexpr int kStatusVersion = 1;

Instant instant_at(const Json& object, const char* key) {
  const auto instant = parse_instant(object.at(key).get<std::string>(), {});
  if (!instant) {
    throw std::invalid_argument(instant.error().message);
  }
  return *instant;
}

Status read_fields(const Json& json) {
  Status status{.plugin_version = json.at("plugin_version"),
                .slurm_version = json.at("slurm_version"),
                .host = json.at("host"),
                .pid = json.at("pid"),
                .started = instant_at(json, "started"),
                .heartbeat = instant_at(json, "heartbeat"),
                .policy_path = json.at("policy_path"),
                .problems = json.at("problems").get<Names>(),
                .waiting_for_funds = json.value("waiting_for_funds", std::uint64_t{0})};
  if (const Json& loaded = json.at("loaded"); !loaded.is_null()) {
    status.loaded = {loaded.at("hash"), instant_at(loaded, "at"), loaded.at("from_saved_copy"), loaded.at("warnings")};
  }
  if (const Json& failure = json.at("last_failure"); !failure.is_null()) {
    status.last_failure = {failure.at("hash"), instant_at(failure, "at"), failure.at("diagnostics"),
                           failure.at("current")};
  }
  if (json.contains("counters")) {
    const Json& counters = json.at("counters");
    const Json& mean = counters.at("mean_hook_microseconds");
    status.counters = {counters.at("decisions"),
                       counters.at("rules"),
                       mean.is_null() ? std::nullopt : std::optional(mean.get<std::int64_t>()),
                       counters.at("reload_failures"),
                       counters.at("weight_repairs"),
                       counters.at("dropped_log_lines"),
                       counters.value("hook_nanoseconds", std::uint64_t{0}),
                       counters.value("hook_buckets", std::vector<std::uint64_t>())};
  }
  return status;
}

}  // namespace

std::string status_to_json(const Status& status) {
  Json json = {{"version", kStatusVersion},
               {"plugin_version", status.plugin_version},
               {"slurm_version", status.slurm_version},
               {"host", status.host},
               {"pid", status.pid},
               {"started", format_instant(status.started)},
               {"heartbeat", format_instant(status.heartbeat)},
               {"policy_path", status.policy_path},
               {"loaded", nullptr},
               {"last_failure", nullptr},
               {"problems", status.problems},
               {"waiting_for_funds", status.waiting_for_funds}};
  if (const auto& loaded = status.loaded) {
    json["loaded"] = {{"hash", loaded->hash},
                      {"at", format_instant(loaded->at)},
                      {"from_saved_copy", loaded->from_saved_copy},
                      {"warnings", loaded->warnings}};
  }
  if (const auto& failure = status.last_failure) {
    json["last_failure"] = {{"hash", failure->hash},
                            {"at", format_instant(failure->at)},
                            {"diagnostics", failure->diagnostics},
                            {"current", failure->current}};
  }
  if (const auto& counters = status.counters) {
    json["counters"] = {
        {"decisions", counters->decisions},
        {"rules", counters->rules},
        {"mean_hook_microseconds", counters->mean_hook_microseconds ? Json(*counters->mean_hook_microseconds) : Json()},
        {"reload_failures", counters->reload_failures},
        {"weight_repairs", counters->weight_repairs},
        {"dropped_log_lines", counters->dropped_log_lines},
        {"hook_nanoseconds", counters->hook_nanoseconds},
        {"hook_buckets", counters->hook_buckets}};
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Result<Status> status_from_json(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    if (const int version = json.at("version"); version != kStatusVersion) {
      return Error{
          fmt::format("the status has version {}, and this tollgate reads version {}", version, kStatusVersion),
          "use the tollgate command that came with the plugin"};
    }
    return read_fields(json);
  } catch (const std::exception& error) {
    return Error{fmt::format("the status is damaged: {}", printable(error.what()))};
  }
}

Result<Status> read_status(const StateFolder& folder) {
  const auto text = read_file(folder.status());
  if (!text) {
    return text.error();
  }
  auto status = status_from_json(*text);
  if (!status) {
    return Error{fmt::format("{}: {}", printable(folder.status().string()), status.error().message),
                 status.error().hint};
  }
  return status;
}

Result<> write_status(const StateFolder& folder, const Status& status) {
  return replace_file(folder.status(), status_to_json(status), std::filesystem::perms{0644});
}

}  // namespace tollgate
