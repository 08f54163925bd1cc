#include <fmt/format.h>

#include "core/process.h"
#include "core/thread.h"
#include "job_submit/service.h"

namespace tollgate {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds kLongestAnswering{60};
/// The hook copies one under Slurm's locks.
constexpr std::size_t kPieceOfAnswer = std::size_t{256} << 10U;

/// The command needs Slurm's clients, and finds SlurmUser's password file only without root's HOME.
Names environment_for_command() {
  std::error_code unknown;
  std::string path = (std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path() / "../bin").string();
  Names entries;
  for (std::string& entry : current_environment()) {
    if (entry.starts_with("PATH=")) {
      path += ':' + entry.substr(entry.find('=') + 1);
    } else if (!entry.starts_with("HOME=")) {
      entries.push_back(std::move(entry));
    }
  }
  entries.push_back(fmt::format("PATH={}:/usr/bin:/bin", path));
  return entries;
}

Result<std::string> answer_of(const Question& question, const EndedProcess& ended) {
  const std::string hint = question.narrowed_by.empty() ? "" : fmt::format("narrow it with {}", question.narrowed_by);
  if (ended.wrote_too_much) {
    return Error{fmt::format("the answer is over the limit of {} MiB", kLargestAnswer >> 20U), hint};
  }
  if (ended.was_too_slow) {
    return Error{fmt::format("the answer takes over {} s", kLongestAnswering.count()), hint};
  }
  if (!ended.status) {
    return Error{"the command that answers on the controller was killed"};
  }
  return message_text({{"status", *ended.status}, {"out", ended.out}, {"err", ended.err}});
}

Names replies_for(const Result<std::string>& answer, const std::string& cluster) {
  if (!answer) {
    return {format_reply(cluster, {{"error", answer.error().text()}})};
  }
  Names replies;
  for (std::size_t at = 0; at < answer->size(); at += kPieceOfAnswer) {
    replies.push_back(format_reply(
        cluster, {{"piece", answer->substr(at, kPieceOfAnswer)}, {"is_last", at + kPieceOfAnswer >= answer->size()}}));
  }
  return replies;
}

/// Runs the command for each question that is passed on. So slurmctld neither reads a user's words nor opens the
/// ledger.
class QuestionChore final : public Chore {
 public:
  explicit QuestionChore(Service& service)
      : Chore("tollgate-ask", service.wakeups.questions, {.busy = 10ms, .idle = 3 * QuestionDesk::kAbandonedAfter}),
        service_(service),
        environment_(environment_for_command()) {}

 private:
  using Work = std::shared_ptr<const QuestionDesk::Work>;

  void step() override {
    while (const Work work = service_.questions.take_next(current_instant())) {
      try {
        start_thread("tollgate-answer", [this, work] { run_command(work); });
      } catch (const std::exception& error) {
        give_up(work, error);
      }
    }
  }

  void run_command(const Work& work) noexcept {
    try {
      const std::string input = format_passed_question(work->question) + '\n' + work->script;
      const EndedProcess ended = or_throw(run_process(
          {{TOLLGATE_COMMAND, std::string(kAnswerWord)}, kLongestAnswering, input, environment_, kLargestAnswer}));
      service_.questions.answer(work, replies_for(answer_of(*find_question(work->question.name), ended), work->cluster),
                                ended.cpu_time);
    } catch (const std::exception& error) {
      give_up(work, error);
    }
    stay_busy();
  }

  void give_up(const Work& work, const std::exception& error) noexcept {
    try {
      const Error fault{fmt::format("the controller cannot answer: {}", error.what())};
      service_.questions.answer(work, replies_for(fault, work->cluster), {});
    } catch (...) {
      service_.questions.answer(work, {}, {});  // with no memory left, the asker times out
    }
  }

  Service& service_;
  Names environment_;
};

}  // namespace

std::unique_ptr<Chore> question_chore(Service& service) { return std::make_unique<QuestionChore>(service); }

}  // namespace tollgate
