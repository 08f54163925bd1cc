#include "job_submit/chores/folder_events.h"
#include "job_submit/service.h"
#include "job_submit/users/name_service.h"
#include "slurm/accounts.h"

namespace tollgate {
namespace {

using namespace std::chrono_literals;

/// As often as Slurm refreshes its own list of groups by default.
constexpr auto kRefreshNamesAfter = 10min;

/// Lists the users whose names and groups are to be cached.
class UsersChore final : public Chore {
 public:
  explicit UsersChore(Service& service)
      : Chore("tollgate-users", service.wakeups.users, {.busy = 100ms, .idle = 5s}), service_(service) {}

 private:
  [[nodiscard]] int file_events() const override { return etc_.descriptor(); }

  void step() override {
    etc_.clear();
    etc_.watch("/etc", IN_MOVED_TO | IN_CLOSE_WRITE);
    const bool in_charge = slurm::in_charge();
    const std::size_t users = in_charge ? slurm::user_count() : 0;
    std::error_code ignored;
    const auto written = std::filesystem::last_write_time("/etc/passwd", ignored);
    const bool has_changed = users != database_users_ || written != passwd_written_;
    if (has_changed || due_ <= slurm::SteadyClock::now()) {
      database_users_ = users;
      passwd_written_ = written;
      due_ = slurm::SteadyClock::now() + 1min;
      service_.names.warm(in_charge ? slurm::user_ids() : std::vector<std::uint32_t>{}, kRefreshNamesAfter);
      service_.names.warm(local_user_ids(), kRefreshNamesAfter);
    }
    if (has_changed) {
      service_.wakeups.record.raise();
    }
  }

  Service& service_;
  FolderEvents etc_;
  std::size_t database_users_ = 0;
  std::filesystem::file_time_type passwd_written_;
  slurm::SteadyClock::time_point due_;
};

}  // namespace

std::unique_ptr<Chore> users_chore(Service& service) { return std::make_unique<UsersChore>(service); }

}  // namespace tollgate
