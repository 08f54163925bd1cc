#include "job_submit/service.h"

namespace tollgate {
namespace {

using namespace std::chrono_literals;

class BudgetChore final : public Chore {
 public:
  explicit BudgetChore(Service& service) : Chore("tollgate-budget", 50ms), service_(service) {}

 private:
  void step() override { service_.budgets.step(); }

  Service& service_;
};

}  // namespace

std::unique_ptr<Chore> budget_chore(Service& service) { return std::make_unique<BudgetChore>(service); }

}  // namespace tollgate
