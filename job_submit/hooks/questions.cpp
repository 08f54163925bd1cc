#include <fmt/format.h>

#include <cstring>

#include "job_submit/hooks/hooks.h"
#include "job_submit/questions/answers.h"
#include "job_submit/users/live_owner.h"
#include "slurm/accounts.h"
#include "slurm/queue.h"

namespace tollgate {
namespace {

std::string_view bounded_part(const char* text, std::size_t most) {
  const std::size_t size = text == nullptr ? 0 : ::strnlen(text, most + 1);
  if (size > most) {
    throw Failure(fmt::format("the question is over the limit of {} KiB", most >> 10U));
  }
  return {text, size};
}

class QuestionCall {
 public:
  QuestionCall(Service& service, const tg_request& message, std::uint32_t caller)
      : service_(service), message_(message), caller_(caller), cluster_(slurm::cluster_name()) {}

  std::string reply() {
    try {
      return answer().value_or(format_reply(cluster_, {{"wait", true}}));
    } catch (const std::exception& error) {
      return format_reply(cluster_, {{"error", error.what()}});
    }
  }

 private:
  std::optional<std::string> answer() {
    const auto asked = MessageJson::parse(bounded_part(message_.comment, kLongestQuestionComment));
    const Question* question = find_question(text_in(asked, "question"));
    if (asked.value("version", 0) != kQuestionVersion || question == nullptr) {
      throw Failure("the command and the controller's plugin are of different releases");
    }
    if (text_in(asked, "cluster") != cluster_) {
      throw Failure("the question is for another cluster");  // in a federation every sibling gets it
    }
    if (question->source == Question::Source::memory) {
      const auto from_memory = question->name == "balance" ? answer_balance : answer_funds;
      return format_reply(cluster_, {{"answer", from_memory(service_, asker_of(*question), asked)}});
    }
    const auto piece = service_.questions.ask(caller_, text_in(asked, "ticket"), asked.value("piece", 0U),
                                              current_instant(), [&] { return work_for(*question); });
    service_.wakeups.questions.raise();
    return piece;
  }

  [[nodiscard]] Asker asker_of(const Question& question) const {
    const LiveOwner owner(caller_, service_, message_.uid == caller_ ? &message_ : nullptr);
    Asker asker{caller_, owner.name().value_or(""), owner.is_operator(), slurm::accounts_of(caller_)};
    or_throw(check_question(question, asker));
    return asker;
  }

  [[nodiscard]] QuestionDesk::Work work_for(const Question& question) const {
    const auto state = service_.policy.state();
    return {{std::string(question.name), asker_of(question), state->loaded ? state->loaded->hash : ""},
            cluster_,
            std::string(bounded_part(message_.script, kLongestQuestionScript))};
  }

  Service& service_;
  const tg_request& message_;
  std::uint32_t caller_;
  std::string cluster_;
};

}  // namespace

bool answer_question(Service& service, const tg_request& message, std::uint32_t caller, char** reply) {
  if (message.name == nullptr || message.name != kQuestionMark) {
    return false;
  }
  if (!service.questions.admits(caller, current_instant()) && !slurm::is_operator(caller)) {
    slurm::tell_user(reply, {format_reply(slurm::cluster_name(), {{"wait", true}, {"is_over_share", true}})});
    return true;
  }
  const auto began = std::chrono::steady_clock::now();
  slurm::tell_user(reply, {QuestionCall(service, message, caller).reply()});
  service.questions.note_hook_time(
      caller, std::chrono::ceil<std::chrono::microseconds>(std::chrono::steady_clock::now() - began));
  return true;
}

}  // namespace tollgate
