#include "state/collect_status.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/file.h"
#include "state/folder.h"
#include "state/prometheus.h"

namespace tollgate {
namespace {

constexpr int kCollectStatusVersion = 1;

Result<CollectStatus> parse_collect_status(const std::string& text) {
  const auto json = nlohmann::json::parse(text);
  if (const int version = json.at("version"); version != kCollectStatusVersion) {
    return Error{fmt::format("it has version {}, and this tollgate reads version {}", version, kCollectStatusVersion)};
  }
  const auto heartbeat = parse_instant(json.at("heartbeat").get<std::string>(), {});
  if (!heartbeat) {
    return heartbeat.error();
  }
  CollectStatus status{.pid = json.at("pid"),
                       .heartbeat = *heartbeat,
                       .journal = json.at("journal"),
                       .journal_backlog_bytes = json.at("journal_backlog_bytes"),
                       .entries = json.at("entries"),
                       .unpriced = json.at("unpriced"),
                       .damaged_lines = json.at("damaged_lines"),
                       .problems = json.at("problems").get<Names>()};
  if (const auto since = parse_instant(json.value("away_since", ""), {})) {
    status.away_since = *since;
  }
  status.silent_clusters = json.value("silent_clusters", Names());
  for (const auto& receiver : json.at("receivers")) {
    status.receivers.push_back(
        {receiver.at("name"), receiver.at("backlog"), receiver.at("set_aside"), receiver.at("error")});
  }
  return status;
}

}  // namespace

std::filesystem::path journal_folder(const std::filesystem::path& state_save_location, std::string_view job_comp_loc) {
  std::error_code absent;
  const auto found = std::filesystem::status(job_comp_loc, absent);
  const auto usual = StateFolder(state_save_location).path() / "journal";
  // One that is absent is made, unless it looks like another plugin's log or the journal lies elsewhere already.
  const bool is_new = !exists(found) && !std::filesystem::path(job_comp_loc).has_extension() &&
                      !job_comp_loc.starts_with("/var/log/") && !exists(usual, absent);
  return job_comp_loc.starts_with('/') && (is_directory(found) || is_new) ? job_comp_loc : usual;
}

std::filesystem::path collect_status_path(std::filesystem::path stem) { return stem += ".status.json"; }

std::filesystem::path collect_metrics_path(std::filesystem::path stem) { return stem += ".prom"; }

std::string collect_status_to_json(const CollectStatus& status) {
  nlohmann::json json = {{"version", kCollectStatusVersion},
                         {"pid", status.pid},
                         {"heartbeat", format_instant(status.heartbeat)},
                         {"away_since", status.away_since ? format_instant(*status.away_since) : ""},
                         {"silent_clusters", status.silent_clusters},
                         {"journal", status.journal},
                         {"journal_backlog_bytes", status.journal_backlog_bytes},
                         {"entries", status.entries},
                         {"unpriced", status.unpriced},
                         {"damaged_lines", status.damaged_lines},
                         {"receivers", nlohmann::json::array()},
                         {"problems", status.problems}};
  for (const auto& [name, backlog, set_aside, error] : status.receivers) {
    json["receivers"].push_back({{"name", name}, {"backlog", backlog}, {"set_aside", set_aside}, {"error", error}});
  }
  return json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

std::string collect_metrics(const CollectStatus& status) {
  PrometheusWriter out("tollgate_collect_");
  const auto gauge = [&](std::string_view name, std::string_view help, std::int64_t value) {
    out.single(name, "gauge", help, value);
  };
  const auto for_receivers = [&](std::string_view name, std::string_view help, auto value) {
    out.family(name, "gauge", help);
    for (const ReceiverStatus& receiver : status.receivers) {
      out.sample(static_cast<std::int64_t>(value(receiver)), {{"receiver", receiver.name}});
    }
  };
  gauge("heartbeat_timestamp_seconds", "When collect last showed that it is running.",
        status.heartbeat.time_since_epoch().count());
  gauge("journal_backlog_bytes", "What the journal holds and the ledger does not.", status.journal_backlog_bytes);
  gauge("entries", "Entries in the ledger.", status.entries);
  gauge("unpriced_runs", "Runs that no price has matched.", status.unpriced);
  gauge("damaged_lines", "Journal lines that could not be read.", status.damaged_lines);
  gauge("silent_clusters", "Other clusters that keep funds and do not answer.", std::ssize(status.silent_clusters));
  gauge("problems", "Faults that keep runs from the ledger.", std::ssize(status.problems));
  for_receivers("delivery_backlog", "Entries still to be delivered.", [](const auto& one) { return one.backlog; });
  for_receivers("set_aside", "Entries that it kept rejecting.", [](const auto& one) { return one.set_aside; });
  for_receivers("receiver_up", "1 unless the last request failed.", [](const auto& one) { return one.error.empty(); });
  return std::move(out.text);
}

Result<CollectStatus> read_collect_status(const std::filesystem::path& stem) {
  const auto path = collect_status_path(stem);
  const auto text = read_file(path);
  if (!text) {
    return text.error();
  }
  try {
    auto status = parse_collect_status(*text);
    return status ? status : Error{fmt::format("{}: {}", printable(path.string()), status.error().message)};
  } catch (const std::exception& error) {
    return Error{fmt::format("{} is damaged: {}", printable(path.string()), printable(error.what()))};
  }
}

Result<> write_collect_status(const std::filesystem::path& stem, const CollectStatus& status) {
  constexpr std::filesystem::perms kReadByAll{0644};
  if (Result<> written = replace_file(collect_status_path(stem), collect_status_to_json(status), kReadByAll);
      !written) {
    return written;
  }
  return replace_file(collect_metrics_path(stem), collect_metrics(status), kReadByAll);
}

}  // namespace tollgate
