#include "state/decision_record.h"

#include <nlohmann/json.hpp>

namespace tollgate {
namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr int kDecisionLogVersion = 1;

OrderedJson text_or_null(const std::string& text) { return text.empty() ? OrderedJson() : OrderedJson(text); }

OrderedJson json_of_notes(const std::vector<RecordedNote>& notes) {
  OrderedJson list = OrderedJson::array();
  for (const RecordedNote& note : notes) {
    OrderedJson& item = list.emplace_back();
    if (!note.kind.empty()) {
      item["kind"] = note.kind;
    }
    item["rule"] = text_or_null(note.rule);
    item[note.kind.empty() ? "text" : "message"] = note.text;
  }
  return list;
}

OrderedJson json_of_outcome(const RecordedOutcome& outcome) {
  OrderedJson job = OrderedJson::object();
  for (const auto& [field, value] : outcome.job) {
    job[field] = text_or_null(value);
  }
  return {{"verdict", outcome.accepted ? "accept" : "refuse"},
          {"rules", outcome.rules},
          {"message", text_or_null(outcome.message)},
          {"fields", std::move(job)}};
}

std::string ascii_of(const OrderedJson& json) {
  return json.dump(-1, ' ', true, OrderedJson::error_handler_t::replace);
}

/// Leaves `member` as it is if the key is absent or null.
template <typename Member>
void read_key(const nlohmann::json& object, const char* key, Member& member) {
  if (const auto value = object.find(key); value != object.end() && !value->is_null()) {
    value->get_to(member);
  }
}

std::vector<RecordedNote> notes_under(const nlohmann::json& line, const char* key) {
  std::vector<RecordedNote> notes;
  const auto list = line.find(key);
  if (list == line.end()) {
    return notes;
  }
  for (const nlohmann::json& item : *list) {
    RecordedNote& note = notes.emplace_back();
    read_key(item, "kind", note.kind);
    read_key(item, "rule", note.rule);
    read_key(item, note.kind.empty() ? "text" : "message", note.text);
  }
  return notes;
}

RecordedOutcome outcome_in(const nlohmann::json& json) {
  RecordedOutcome outcome{.accepted = json.at("verdict") == "accept"};
  read_key(json, "rules", outcome.rules);
  read_key(json, "message", outcome.message);
  for (const auto& [field, value] : json.at("fields").items()) {
    outcome.job[field] = value.is_null() ? "" : value.get<std::string>();
  }
  return outcome;
}

DecisionRecord record_in(const nlohmann::json& line, Instant at) {
  DecisionRecord record{.at = at,
                        .accepted = line.at("verdict").get_ref<const std::string&>() == "accept",
                        .findings = notes_under(line, "findings"),
                        .rewrites = notes_under(line, "rewrites"),
                        .exceptions = notes_under(line, "exceptions")};
  read_key(line, "hook", record.hook);
  read_key(line, "user", record.user);
  read_key(line, "uid", record.uid);
  read_key(line, "caller_uid", record.caller_uid);
  read_key(line, "job_id", record.job_id);
  read_key(line, "job_name", record.job_name);
  read_key(line, "partition", record.partition);
  read_key(line, "account", record.account);
  read_key(line, "policy", record.policy);
  read_key(line, "id", record.id);
  read_key(line, "whole_job_id", record.whole_job_id);
  read_key(line, "accepted_job_ids", record.accepted_job_ids);
  read_key(line, "refused_job_ids", record.refused_job_ids);
  read_key(line, "command", record.command);
  read_key(line, "job", record.job);
  read_key(line, "host", record.host);
  read_key(line, "work_dir", record.work_dir);
  read_key(line, "shortened", record.shortened);
  if (line.contains("component")) {
    read_key(line, "component", record.component.emplace());
  }
  if (line.contains("now")) {
    record.comparison = {outcome_in(line.at("now")), outcome_in(line.at("alone"))};
    read_key(line, "reached", record.comparison->reached);
  }
  return record;
}

}  // namespace

void hide_from_owner(DecisionRecord& record) {
  std::erase_if(record.findings, [](const RecordedNote& it) { return it.kind == "audit" || it.kind == "error"; });
  record.comparison.reset();
}

std::string format_decision(const DecisionRecord& record) {
  constexpr std::size_t kMostKeys = 28;
  OrderedJson line = OrderedJson::object();
  line.get_ref<OrderedJson::object_t&>().reserve(kMostKeys);  // it would copy its values as it grows
  line["version"] = kDecisionLogVersion;
  line["time"] = format_instant(record.at);
  line["hook"] = text_or_null(record.hook);
  line["verdict"] = record.accepted ? "accept" : "refuse";
  line["user"] = text_or_null(record.user);
  line["uid"] = record.uid;
  line["caller_uid"] = record.caller_uid;
  line["job_id"] = record.job_id == 0 ? OrderedJson() : OrderedJson(record.job_id);
  line["job_name"] = text_or_null(record.job_name);
  line["partition"] = text_or_null(record.partition);
  line["account"] = text_or_null(record.account);
  line["policy"] = text_or_null(record.policy);
  line["findings"] = json_of_notes(record.findings);
  if (record.id != 0) {
    line["id"] = record.id;
  }
  if (record.component) {
    line["component"] = *record.component;
  }
  if (record.whole_job_id != 0) {
    line["whole_job_id"] = record.whole_job_id;
  }
  if (!record.accepted_job_ids.empty() || !record.refused_job_ids.empty()) {
    line["accepted_job_ids"] = text_or_null(record.accepted_job_ids);
    line["refused_job_ids"] = text_or_null(record.refused_job_ids);
  }
  line["command"] = record.command;
  if (!record.job.empty()) {
    line["job"] = record.job;
  }
  line["host"] = text_or_null(record.host);
  line["work_dir"] = text_or_null(record.work_dir);
  if (record.shortened) {
    line["shortened"] = true;
  }
  line["rewrites"] = json_of_notes(record.rewrites);
  line["exceptions"] = json_of_notes(record.exceptions);
  if (record.comparison) {
    line["now"] = json_of_outcome(record.comparison->now);
    line["alone"] = json_of_outcome(record.comparison->alone);
    line["reached"] = record.comparison->reached;
  }
  return ascii_of(line);
}

std::string format_outcome(const RecordedOutcome& outcome) { return ascii_of(json_of_outcome(outcome)); }

std::optional<DecisionRecord> parse_decision(std::string_view line) {
  try {
    const auto json = nlohmann::json::parse(line.begin(), line.end());
    const auto at = parse_logged_time(json.at("time"));
    if (json.at("version") == kDecisionLogVersion && at) {
      return record_in(json, *at);
    }
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
  return std::nullopt;
}

std::optional<Instant> parse_logged_time(const std::string& text) {
  Instant at;
  return cctz::parse("%E4Y-%m-%dT%H:%M:%S%Ez", text, TimeZone(), &at) ? std::optional(at) : std::nullopt;
}

std::string as_logged(std::string_view key, const std::string& text) {
  return '"' + std::string(key) + "\":" + ascii_of(text_or_null(text));
}

}  // namespace tollgate
