#include "model/user.h"

#include "core/work.h"

namespace tollgate {

std::optional<Association> association_of(const Owner& owner, std::string_view account, std::string_view partition) {
  spend(Work::lookup);
  return owner.association(account, partition);
}

std::string describe_account(std::string_view name) {
  return name.empty() ? "the unnamed account" : "account " + std::string(name);
}

std::optional<Association> KnownOwner::association(std::string_view account, std::string_view partition) const {
  for (const std::string_view wanted : {partition, std::string_view()}) {
    for (const Association& candidate : user_.associations) {
      if (candidate.account == account && candidate.partition == wanted) {
        return candidate;
      }
    }
  }
  return std::nullopt;
}

std::optional<Funds> KnownOwner::funds(std::string_view account, std::string_view partition,
                                       std::string_view unit) const {
  if (user_.live_funds) {
    return user_.live_funds(account, partition, unit);
  }
  std::optional<Funds> funds = user_.funds;
  if (funds) {
    funds->holder = describe_account(account);
  }
  return funds;
}

}  // namespace tollgate
