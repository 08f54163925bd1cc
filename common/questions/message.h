#pragma once

#include <cstddef>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "questions/questions.h"

// A question is a trial submission with the name below, and the plugin refuses it with the reply.
//
// Its comment is JSON: `version`, `cluster`, `question`, and what a question from memory takes. One for a command has a
// `ticket` and the number of the `piece` that is wanted, and its script ends with the command's words and files.
//
// A reply is a line of the same name and JSON: `cluster`, and `error`, `wait`, `answer`, or `piece` and `is_last`. The
// pieces of a command's answer make up JSON too: `status`, `out` and `err`.
namespace tollgate {

using MessageJson = nlohmann::ordered_json;

inline constexpr std::string_view kQuestionMark = "tollgate:ask";
inline constexpr int kQuestionVersion = 1;
inline constexpr std::string_view kQuestionScriptOpening = "#!/bin/sh\nexit\n";
inline constexpr std::size_t kLongestQuestionComment = 1024;
inline constexpr std::size_t kLongestQuestionScript = std::size_t{1} << 20U;
inline constexpr std::size_t kLargestAnswer = std::size_t{4} << 20U;

/// The only word of `tollgate` when the controller runs it. Its input is a PassedQuestion, and then the script's end.
inline constexpr std::string_view kAnswerWord = "--answer";

/// What the controller vouches for.
struct PassedQuestion {
  std::string name;
  Asker asker;
  /// PolicyFiles::hash of the policy in force; empty if there is none.
  std::string policy_hash;
};

/// One line of ASCII.
[[nodiscard]] std::string message_text(const MessageJson& json);
/// Empty if `json` has no such text.
[[nodiscard]] std::string text_in(const MessageJson& json, const char* key);
[[nodiscard]] std::string format_reply(std::string_view cluster, MessageJson reply);

[[nodiscard]] std::string format_passed_question(const PassedQuestion& question);
/// Throws std::exception.
[[nodiscard]] PassedQuestion parse_passed_question(std::string_view line);

}  // namespace tollgate
