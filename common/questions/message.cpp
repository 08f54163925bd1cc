#include "questions/message.h"

#include <fmt/format.h>

namespace tollgate {

std::string message_text(const MessageJson& json) {
  return json.dump(-1, ' ', true, MessageJson::error_handler_t::replace);
}

std::string text_in(const MessageJson& json, const char* key) {
  return json.contains(key) && json[key].is_string() ? json[key].get<std::string>() : "";
}

std::string format_reply(std::string_view cluster, MessageJson reply) {
  reply["cluster"] = cluster;
  return fmt::format("{} {}", kQuestionMark, message_text(reply));
}

std::string format_passed_question(const PassedQuestion& question) {
  const Asker& asker = question.asker;
  // Sorted keys, since an ordered object takes quadratic time to fill.
  const nlohmann::json json = {
      {"version", kQuestionVersion},      {"question", question.name},  {"uid", asker.uid},
      {"is_operator", asker.is_operator}, {"accounts", asker.accounts}, {"policy", question.policy_hash}};
  return json.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

PassedQuestion parse_passed_question(std::string_view line) {
  const auto json = nlohmann::json::parse(line);
  if (json.at("version") != kQuestionVersion) {
    throw Failure("the controller still runs another release of tollgate; restart slurmctld");
  }
  return {json.at("question"),
          {.uid = json.at("uid"), .is_operator = json.at("is_operator"), .accounts = json.at("accounts")},
          json.at("policy")};
}

}  // namespace tollgate
