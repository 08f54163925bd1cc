#include "job_submit/output/why_questions.h"

#include <algorithm>
#include <ctime>
#include <nlohmann/json.hpp>

#include "state/job_history.h"

namespace tollgate {
namespace {

constexpr std::size_t kMostQuestions = 128;
constexpr std::ptrdiff_t kMostQuestionsOfUser = 4;
constexpr std::chrono::seconds kAbandonedAfter{5};
constexpr const char* kAskAgain = R"({"wait":true})";

std::string failed_answer(const Error& error) {
  const nlohmann::json failure = {{"error", error.text()}};
  return failure.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

template <typename List, typename Test>
void move_questions(List& from, List& to, Test test) {
  for (auto next = from.begin(); next != from.end();) {
    const auto question = next++;
    if (test(*question)) {
      to.splice(to.end(), from, question);
    }
  }
}

std::chrono::nanoseconds cpu_time_of_thread() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

std::string WhyQuestions::ask(std::uint32_t uid, bool is_operator, std::string_view question) {
  question = question.substr(0, kLongestWhyQuestion);
  const std::lock_guard guard(mutex_);
  const auto same = std::ranges::find_if(questions_, [&](const Question& it) {
    return it.uid == uid && it.is_operator == is_operator && it.text == question;
  });
  if (same == questions_.end()) {
    if (questions_.size() < kMostQuestions &&
        std::ranges::count(questions_, uid, &Question::uid) < kMostQuestionsOfUser) {
      questions_.push_back({uid, is_operator, std::string(question), Clock::now()});
    }
    return kAskAgain;
  }
  if (!same->answer) {
    same->touched = Clock::now();
    return kAskAgain;
  }
  std::string answer = std::move(*same->answer);
  questions_.erase(same);
  return answer;
}

std::optional<std::string> WhyQuestions::work_on(Question& question, const std::filesystem::path& log) {
  if (!question.search) {
    const auto asked = parse_job_question(question.text);
    if (!asked) {
      return failed_answer(asked.error());
    }
    question.search = begin_job_search(log, *asked, question.is_operator ? std::nullopt : std::optional(question.uid));
  }
  for (const auto end = cpu_time_of_thread() + kTurn; cpu_time_of_thread() < end;) {
    if (const auto history = question.search()) {
      question.search = nullptr;
      return *history ? format_job_history(**history) : failed_answer(history->error());
    }
  }
  return std::nullopt;
}

void WhyQuestions::answer_next(const std::filesystem::path& log) {
  std::unique_lock lock(mutex_);
  // A search closes files as it goes, which no hook is to wait for.
  std::list<Question> abandoned;
  move_questions(questions_, abandoned,
                 [now = Clock::now()](const Question& it) { return now - it.touched > kAbandonedAfter; });
  // It stays in the list meanwhile, since a hook removes only what is answered.
  const auto open = std::ranges::find_if(questions_, [](const Question& it) { return !it.answer; });
  if (open == questions_.end()) {
    lock.unlock();
    return;
  }
  std::list<Question> served;
  move_questions(questions_, served, [uid = open->uid](const Question& it) { return it.uid == uid; });
  questions_.splice(questions_.end(), served);
  Question& question = *open;
  lock.unlock();
  if (auto answer = work_on(question, log)) {
    const std::lock_guard guard(mutex_);
    question.answer = std::move(answer);
    question.touched = Clock::now();
  }
}

}  // namespace tollgate
