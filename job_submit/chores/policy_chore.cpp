#include "job_submit/service.h"
#include "job_submit/users/saved_users.h"

namespace tollgate {
namespace {

using namespace std::chrono_literals;

/// Loads an edited policy, and swaps it in whole.
class PolicyChore final : public Chore {
 public:
  explicit PolicyChore(Service& service) : Chore("tollgate-policy", 10ms), service_(service) {}

  void wait() override { service_.policy.wait(100ms); }

 private:
  void step() override {
    const bool in_charge = slurm::in_charge();
    if (in_charge && !service_.took_charge) {
      service_.policy.prefer_saved_copy_to_a_bad_file();
      service_.names.restore(read_saved_users(service_.folder.users()));
    }
    service_.took_charge = in_charge;
    service_.policy.poll(service_.last_cluster.get());
  }

  Service& service_;
};

}  // namespace

std::unique_ptr<Chore> policy_chore(Service& service) { return std::make_unique<PolicyChore>(service); }

}  // namespace tollgate
