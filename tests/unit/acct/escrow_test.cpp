// Three clusters on one ledger, with the real escrow and the controller's real sums. Messages are lost and late, and
// collectors are killed. A controller keeps nothing but its jobs, so each of its steps is as after a restart.
#include "acct/budget/escrow.h"

#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <deque>
#include <random>

#include "acct/budget/ledger_books.h"
#include "budget/budgets.h"
#include "office.h"

namespace tollgate::acct {
namespace {

const Instant kNow = utc("2025-06-01");
const Parents kParents{{"faculty", "root"}, {"lab", "faculty"}, {"group", "faculty"}};
constexpr std::int64_t kCeiling = 1000;
constexpr std::int64_t kOfLab = 700;
constexpr std::int64_t kOfBob = 300;

struct SimulatedJob {
  std::string account;
  std::string user;
  std::int64_t cost;
};

struct Offer {
  std::int64_t token = 0;
  std::map<std::string, Book> books;
  /// How many of the cluster's ended jobs the books have.
  std::size_t entered = 0;
};

/// The reader gets a later message than its last, but not always the latest.
template <typename Message>
struct Mailbox {
  std::deque<Message> sent;
  std::optional<Message> read;

  void deliver(std::size_t count) {
    for (; count > 0 && !sent.empty(); --count) {
      read = std::move(sent.front());
      sent.pop_front();
    }
  }
};

struct SimulatedCluster {
  std::string name;
  std::vector<SimulatedJob> waiting = {};
  std::vector<SimulatedJob> running = {};
  std::vector<SimulatedJob> ended = {};
  std::size_t entered = 0;
  Mailbox<Offer> offers = {};
  Mailbox<Claims> claims = {};
  Escrow escrow{name, read_clusters};
  LedgerBooks books = {};

  void collect(Ledger& ledger) {
    for (; entered < ended.size(); ++entered) {
      const auto& [account, user, cost] = ended[entered];
      enter_debits(ledger, {{account, user, kNow, cost, "SU", "jobs", "", "run"}}, name, false);
    }
    const BookOf book_of = [&](const std::string& account) -> const Book& { return books.book(account, kNow); };
    escrow.step(ledger.database(), claims.read, book_of, [&] { return books.update(ledger, kNow).accounts; }, kNow);
    Offer offer{.token = escrow.token(), .entered = entered};
    for (const auto& [account, parent] : kParents) {
      offer.books[account] = book_of(account);
      offer.books[account].allowances = escrow.allowances_of(account);
    }
    offers.sent.push_back(std::move(offer));
  }

  void control() {
    if (!offers.read) {
      return;
    }
    Budgets budgets;
    budgets.cluster = name;
    for (const auto& [account, book] : offers.read->books) {
      budgets.set_book(account, std::make_shared<const Book>(book), kParents.at(account));
    }
    const auto amount_of = [](const SimulatedJob& job) { return Amount{job.user, "", "SU", kNow, job.cost}; };
    for (std::size_t index = offers.read->entered; index < ended.size(); ++index) {
      Budgets::add_charge(budgets.line_of(ended[index].account), amount_of(ended[index]));
    }
    for (const SimulatedJob& job : running) {
      Budgets::add_hold(budgets.line_of(job.account), amount_of(job));
    }
    Claims answer{.token = offers.read->token};
    for (const SimulatedJob& job : std::exchange(waiting, {})) {
      const std::vector<Pot> pots = budgets.pots_of(job.account, job.user, "", "SU", kNow);
      if (std::ranges::all_of(pots, [&](const Pot& pot) { return budgets.allowed_of(pot, kNow) >= job.cost; })) {
        Budgets::add_hold(budgets.line_of(job.account), amount_of(job));
        running.push_back(job);
        continue;
      }
      waiting.push_back(job);
      if (budgets.funds(job.account, job.user, "", "SU", kNow, false).value().available >= job.cost) {
        Want& want = answer.wants.emplace_back(Want{.is_urgent = true});
        std::ranges::for_each(pots, [&](const Pot& pot) { want.amounts[pot] = job.cost; });
      }
    }
    answer.held = budgets.held_here();
    claims.sent.push_back(std::move(answer));
  }
};

struct SimulatedCentre {
  Office office;
  std::vector<SimulatedCluster> clusters{{"alpha"}, {"beta"}, {"gamma"}};

  SimulatedCentre() {
    record_parents(office.ledger.database(), kParents, utc("2025-01-01"));
    office.grant({.account = "faculty", .amount = kCeiling, .from = utc("2025-01-01")});
    office.grant({.account = "lab", .amount = kOfLab, .from = utc("2025-01-01")});
    office.grant({.account = "lab", .user = "bob", .amount = kOfBob, .from = utc("2025-01-01")});
    for (const SimulatedCluster& cluster : clusters) {
      join_ledger(office.ledger.database(), {cluster.name, cluster.name, "host"});
    }
  }

  /// What a job like this could still have, by plain sums over all that has started.
  [[nodiscard]] std::int64_t room_for(const std::string& account, const std::string& user) const {
    std::int64_t all = kCeiling;
    std::int64_t lab = kOfLab;
    std::int64_t bob = kOfBob;
    for (const SimulatedCluster& cluster : clusters) {
      for (const auto* jobs : {&cluster.running, &cluster.ended}) {
        for (const SimulatedJob& job : *jobs) {
          all -= job.cost;
          lab -= job.account == "lab" ? job.cost : 0;
          bob -= job.account == "lab" && job.user == "bob" ? job.cost : 0;
        }
      }
    }
    return std::min({all, account == "lab" ? lab : all, account == "lab" && user == "bob" ? bob : all});
  }

  void take_random_step(std::mt19937& random) {
    SimulatedCluster& cluster = clusters.at(random() % clusters.size());
    const auto choice = random() % 40;
    if (choice < 2) {
      cluster.waiting.push_back({random() % 3 == 0 ? "group" : "lab", random() % 2 == 0 ? "bob" : "alice",
                                 static_cast<std::int64_t>(1 + (random() % (random() % 4 == 0 ? 600 : 120)))});
    } else if (choice < 5 && !cluster.running.empty()) {
      cluster.ended.push_back(cluster.running.back());
      cluster.ended.back().cost -= static_cast<std::int64_t>(random() % cluster.ended.back().cost);
      cluster.running.pop_back();
    } else if (choice == 5) {
      cluster.escrow = Escrow(cluster.name, read_clusters);
      cluster.books = LedgerBooks();
    } else if (choice < 15) {
      cluster.collect(office.ledger);
    } else if (choice < 24) {
      cluster.control();
    } else if (choice < 32) {
      cluster.offers.deliver(1 + (random() % 4));
    } else {
      cluster.claims.deliver(1 + (random() % 4));
    }
  }

  void take_calm_round() {
    for (SimulatedCluster& cluster : clusters) {
      cluster.claims.deliver(SIZE_MAX);
      cluster.collect(office.ledger);
      cluster.offers.deliver(SIZE_MAX);
      cluster.control();
    }
  }
};

TEST_CASE("shared funds are never promised twice, and no job that fits them waits for ever") {
  const unsigned seed = GENERATE(range(1U, 13U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  SimulatedCentre centre;
  for (int step = 0; step < 600; ++step) {
    centre.take_random_step(random);
    REQUIRE(centre.room_for("lab", "bob") >= 0);
  }
  for (int round = 0; round < 25; ++round) {
    centre.take_calm_round();
  }
  REQUIRE(centre.room_for("lab", "bob") >= 0);
  CHECK(centre.room_for("group", "alice") < kCeiling);
  for (const SimulatedCluster& cluster : centre.clusters) {
    for (const SimulatedJob& job : cluster.waiting) {
      CHECK(job.cost > centre.room_for(job.account, job.user));
    }
  }
}

TEST_CASE("an account whose funds are too odd to share out holds up no other") {
  SimulatedCentre centre;
  centre.office.grant({.account = "odd", .amount = 100'000'000, .from = utc("2025-01-01")});
  const Fraction crumb = or_throw(parse_fraction("1/100000000000000000000000000001"));
  enter_debits(centre.office.ledger, {{"odd", "", kNow, crumb, "SU", "jobs", "", "run"}}, "olga", false);
  SimulatedCluster& cluster = centre.clusters.front();
  cluster.waiting.push_back({"lab", "alice", kOfLab});
  for (int round = 0; round < 25; ++round) {
    centre.take_calm_round();
  }
  CHECK(cluster.running.size() == 1);
}

}  // namespace
}  // namespace tollgate::acct
