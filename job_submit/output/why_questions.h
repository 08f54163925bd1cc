#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "state/job_history.h"

namespace tollgate {

/// Lets a user who cannot read the decision log ask about a job. A hook may read no file, so it leaves the question
/// here, a thread answers it, and the command asks again until it gets that answer.
class WhyQuestions {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kTurn{4};

  /// One line of JSON: a JobHistory, `{"error": ...}` or `{"wait": true}`. Only an operator sees the jobs of others.
  [[nodiscard]] std::string ask(std::uint32_t uid, bool is_operator, std::string_view question);

  /// Works on one user's oldest open question for `kTurn` of CPU time at most. Users take turns. For one thread only.
  void answer_next(const std::filesystem::path& log);

 private:
  struct Question {
    std::uint32_t uid = 0;
    bool is_operator = false;
    std::string text;
    /// When it was last asked or was answered.
    Clock::time_point touched;
    std::optional<std::string> answer = std::nullopt;
    JobSearch search = nullptr;
  };

  /// Nothing if the turn was too short.
  static std::optional<std::string> work_on(Question& question, const std::filesystem::path& log);

  std::mutex mutex_;
  std::list<Question> questions_;
};

}  // namespace tollgate
