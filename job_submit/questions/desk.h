#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "core/instant.h"
#include "job_submit/user_quota.h"
#include "questions/message.h"

namespace tollgate {

/// Where a question waits for its command, and the answer for its asker. A hook may read no file, so the asker comes
/// back for it. It also keeps each user to a share of the controller's time.
class QuestionDesk {
 public:
  static constexpr std::size_t kMostRunning = 8;
  static constexpr std::chrono::seconds kAbandonedAfter{10};

  struct Work {
    PassedQuestion question;
    std::string cluster;
    /// As the asker sent it. Only the command reads it.
    std::string script;
  };

  /// False while the user has had their share of slurmctld's time.
  [[nodiscard]] bool admits(std::uint32_t uid, Instant now);
  void note_hook_time(std::uint32_t uid, std::chrono::microseconds time);

  /// That piece of the answer, or nothing yet. `make` is called for a new ticket, if there is room for it.
  [[nodiscard]] std::optional<std::string> ask(std::uint32_t uid, const std::string& ticket, std::size_t piece,
                                               Instant now, const std::function<Work()>& make);

  /// The oldest question of a user who has none running and has time left; null if there is none.
  [[nodiscard]] std::shared_ptr<const Work> take_next(Instant now);
  void answer(const std::shared_ptr<const Work>& work, Names pieces, std::chrono::microseconds cpu_time);

 private:
  enum class Stage : std::uint8_t { waiting, running, answered };
  struct Ticket {
    std::uint32_t uid;
    std::string name;
    std::shared_ptr<const Work> work;
    Instant asked;
    Stage stage = Stage::waiting;
    Names pieces = {};
  };

  std::mutex mutex_;
  std::list<Ticket> tickets_;
  /// In microseconds: a twenty-fifth of a core in slurmctld, and a tenth in commands.
  UserQuota hook_time_{1'000'000, 40'000};
  UserQuota command_time_{20'000'000, 100'000};
};

}  // namespace tollgate
