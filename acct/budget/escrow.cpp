#include "acct/budget/escrow.h"

#include <algorithm>
#include <random>

#include "acct/budget/escrow_planner.h"

namespace tollgate::acct {
namespace {

/// No earlier answer of the controller's can pass for one to this.
std::int64_t new_token() {
  std::random_device random;
  return std::uniform_int_distribution<std::int64_t>(1, std::int64_t{1} << 52U)(random);
}

bool all_share(const std::vector<ClusterRecord>& clusters, const std::string& except) {
  return std::ranges::all_of(clusters, [&](const ClusterRecord& it) { return it.shares || it.name == except; });
}

}  // namespace

std::set<std::string> AllowanceTable::update(Database& database) {
  std::set<std::string> changed;
  SqlStatement rows = database.prepare("SELECT * FROM allowances WHERE changed > ?");
  for (rows.with(last_change_); rows.step();) {
    const auto text = [&](int column) { return std::string(rows.text(column)); };
    rows_[text(1)][{{text(1), text(2), text(3), text(4)}, text(0)}] = {or_throw(parse_fraction(rows.text(5))),
                                                                       or_throw(parse_fraction(rows.text(6))),
                                                                       static_cast<Need>(rows.integer(7))};
    last_change_ = std::max(last_change_, rows.integer(8));
    changed.insert(text(1));
  }
  return changed;
}

void AllowanceTable::write(Database& database, const std::string& cluster,
                           const std::map<Pot, AllowanceRow>& rows) const {
  SqlStatement upsert = database.prepare(
      R"(INSERT INTO allowances VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT (cluster, account, "user", "partition", unit) )"
      "DO UPDATE SET allowed = ?6, held = ?7, need = ?8, changed = ?9");
  for (const auto& [pot, row] : rows) {
    upsert
        .with(cluster, pot.account, pot.user, pot.partition, pot.unit, row.allowed.exact(), row.held.exact(),
              static_cast<std::int64_t>(row.need), last_change_ + 1)
        .run();
  }
}

bool Escrow::is_marked_as_sharing() const {
  const auto own = std::ranges::find(clusters_, cluster_, &ClusterRecord::name);
  return own != clusters_.end() && own->shares;
}

/// The allowances come first. Read after the books, they could lack what another cluster has just been charged.
void Escrow::read(Database& database, const std::function<std::set<std::string>()>& update_books) {
  const std::vector<ClusterRecord> before = std::exchange(clusters_, read_clusters_(database));
  std::set<std::string> changed = clusters_.empty() ? std::set<std::string>() : table_.update(database);
  for (const std::string& account : changed) {
    for (const auto& [key, row] : table_.of(account)) {
      // A new collector goes on with what the ledger has, and an admin may have taken it back.
      if (key.second == cluster_) {
        Fraction& offer = offers_.try_emplace(key.first, row.allowed).first->second;
        offer = std::min(offer, row.allowed);
      }
    }
  }
  changed.merge(update_books());
  known_.insert(changed.begin(), changed.end());
  if (before.size() != clusters_.size() || all_share(before, cluster_) != all_share(clusters_, cluster_)) {
    changed = known_;
  }
  unsettled_.insert(changed.begin(), changed.end());
  changed_.merge(changed);
}

void Escrow::note_claims(const Claims& claims) {
  if (claims == last_claims_) {
    return;
  }
  for (const Claims* each : {&std::as_const(last_claims_), &claims}) {
    std::ranges::for_each(each->held, [&](const auto& it) { unsettled_.insert(it.first.account); });
    for (const Want& want : each->wants) {
      std::ranges::for_each(want.amounts, [&](const auto& it) { unsettled_.insert(it.first.account); });
    }
  }
  last_claims_ = claims;
}

std::set<std::string> Escrow::step(Database& database, const std::optional<Claims>& claims, const BookOf& book_of,
                                   const std::function<std::set<std::string>()>& update_books, Instant now) {
  read(database, update_books);
  if (clusters_.empty() && may_be_marked_) {
    // A cluster that joins from now on waits until this one shares again.
    Transaction transaction(database);
    read(database, update_books);
    if (clusters_.empty()) {
      set_shares(database, cluster_, false);
      clear_allowances(database, cluster_);
      token_ = 0;
    }
    transaction.commit();
  }
  may_be_marked_ = !clusters_.empty();
  if (!clusters_.empty() && token_ == 0) {
    token_ = new_token();
  }
  if (token_ == 0 || !claims || claims->token != token_) {
    return std::exchange(changed_, {});
  }
  note_claims(*claims);
  const auto make_plan = [&] {
    return plan_allowances(
        {cluster_, std::ssize(clusters_), all_share(clusters_, cluster_), *claims, offers_, table_, book_of, now},
        unsettled_);
  };
  if (AllowancePlan plan = make_plan(); !plan.rows.empty() || !plan.offers.empty() || !is_marked_as_sharing()) {
    Transaction transaction(database);
    read(database, update_books);
    if (clusters_.empty()) {
      return std::exchange(changed_, {});
    }
    plan = make_plan();
    table_.write(database, cluster_, plan.rows);
    set_shares(database, cluster_, true);
    transaction.commit();
    unsettled_.clear();
    for (const auto& [pot, offer] : plan.offers) {
      offers_[pot] = offer;
      unsettled_.insert(pot.account);
      changed_.insert(pot.account);
    }
    if (!plan.offers.empty()) {
      token_ = new_token();
    }
  } else {
    unsettled_.clear();
  }
  return std::exchange(changed_, {});
}

std::vector<Allowance> Escrow::allowances_of(const std::string& account) {
  std::vector<Allowance> all;
  if (token_ == 0) {
    return all;
  }
  for (const auto& [key, row] : table_.of(account)) {
    if (key.second != cluster_ && row.allowed != 0) {
      all.push_back({key.first, key.second, row.allowed, row.held});
    }
  }
  for (auto own = offers_.lower_bound({account}); own != offers_.end() && own->first.account == account; ++own) {
    all.push_back({own->first, cluster_, own->second, 0});
  }
  return all;
}

}  // namespace tollgate::acct
