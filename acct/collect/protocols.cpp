#include "acct/collect/protocols.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "core/text.h"

namespace tollgate::acct {
namespace {

using WireJson = nlohmann::ordered_json;

constexpr std::size_t kQuotedReply = 200;

/// Left to guess, OpenSearch would take its first whole amount to mean integers, and a job named as a date for a date.
constexpr const char* kIndexMapping = R"json({"mappings": {"date_detection": false,
  "dynamic_templates": [{"words": {"match_mapping_type": "string", "mapping": {"type": "keyword"}}}],
  "properties": {"amount": {"type": "double"}, "elapsed": {"type": "long"},
                 "start": {"type": "date"}, "end": {"type": "date"}, "recorded": {"type": "date"}}}})json";

std::string wire_text(const WireJson& json) { return json.dump(-1, ' ', false, WireJson::error_handler_t::replace); }

WireJson cloud_event(const Message& entry) {
  std::string cluster = entry.cluster;
  RE2::GlobalReplace(&cluster, RE2(R"([^\w.-])", RE2::Latin1), "_");
  return {{"specversion", "1.0"},
          {"id", entry.id},
          {"source", "/tollgate/" + cluster},
          {"type", fmt::format("tollgate.{}.v1", entry.kind)},
          {"subject", entry.subject},
          {"time", format_instant(entry.time)},
          {"datacontenttype", "application/json"},
          {"data", entry.document}};
}

DeliveryOutcome outcome_of(long status, std::string_view said) {
  if (status >= 200 && status < 300) {
    return {};
  }
  const std::string text = printable(trim(said.substr(0, kQuotedReply)));
  std::string cause = status == 0 ? text : fmt::format("HTTP {}{}{}", status, text.empty() ? "" : ": ", text);
  if (status == 429) {
    return {DeliveryOutcome::Kind::postponed, std::move(cause)};
  }
  const bool blames_entry = status == 400 || status == 409 || status == 413 || status == 422;
  return {blames_entry ? DeliveryOutcome::Kind::rejected : DeliveryOutcome::Kind::failed, std::move(cause)};
}

Outcomes the_same_for_all(const Result<HttpReply>& reply, std::size_t count) {
  if (!reply) {
    return {std::vector(count, DeliveryOutcome{DeliveryOutcome::Kind::postponed, reply.error().text()})};
  }
  return {std::vector(count, outcome_of(reply->status, reply->body)), reply->retry_after};
}

/// OpenSearch answers 200 whatever became of the items, and lists them in the order of the request.
Outcomes read_bulk_reply(const std::string& body, std::size_t count) {
  Outcomes outcomes;
  try {
    const auto reply = WireJson::parse(body);
    for (const WireJson& item : reply.at("items")) {
      const WireJson& result = item.at("index");
      outcomes.each.push_back(
          outcome_of(result.at("status").get<long>(), result.value("/error/reason"_json_pointer, "")));
    }
  } catch (const WireJson::exception&) {
    outcomes.each.clear();
  }
  if (outcomes.each.size() != count) {
    outcomes.each.assign(count, {DeliveryOutcome::Kind::postponed, "the answer is not that of OpenSearch's bulk API"});
  }
  return outcomes;
}

}  // namespace

Outcomes Sender::send(std::span<const Message> entries) {
  if (link_.receiver().kind == Receiver::Kind::mail) {
    return {{send_mail(link_, entries.front())}};
  }
  return link_.receiver().kind == Receiver::Kind::webhook ? send_events(entries) : send_bulk(entries);
}

Outcomes Sender::send_events(std::span<const Message> entries) {
  WireJson events = WireJson::array();
  for (const Message& entry : entries) {
    events.push_back(cloud_event(entry));
  }
  const bool batched = link_.receiver().batch > 1;
  const char* type = batched ? "application/cloudevents-batch+json" : "application/cloudevents+json";
  return the_same_for_all(send_http(link_, "POST", "", type, wire_text(batched ? events : events.front())),
                          entries.size());
}

Outcomes Sender::send_bulk(std::span<const Message> entries) {
  if (!index_made_) {
    // 400 says that it is there already, and 403 that its owners make their own.
    const auto reply = send_http(link_, "PUT", '/' + link_.receiver().index, "application/json", kIndexMapping);
    index_made_ = reply && (reply->status == 200 || reply->status == 400 || reply->status == 403);
    if (!index_made_) {
      Outcomes outcomes = the_same_for_all(reply, entries.size());
      outcomes.each.assign(entries.size(),
                           {DeliveryOutcome::Kind::postponed, "cannot make the index: " + outcomes.each.front().cause});
      return outcomes;
    }
  }
  std::string lines;
  for (const Message& entry : entries) {
    const WireJson action = {{"index", {{"_id", entry.id}}}};
    lines += wire_text(action) + '\n' + wire_text(entry.document) + '\n';
  }
  const auto reply =
      send_http(link_, "POST", fmt::format("/{}/_bulk", link_.receiver().index), "application/x-ndjson", lines);
  return reply && reply->status / 100 == 2 ? read_bulk_reply(reply->body, entries.size())
                                           : the_same_for_all(reply, entries.size());
}

}  // namespace tollgate::acct
