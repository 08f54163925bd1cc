// What the controller does not know is never taken for free, for 0 or for no budget.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "acct/collect/ledger_guard.h"
#include "budget/balances_file.h"
#include "core/file.h"
#include "support/testbed.h"

namespace tollgate::examples {

using Catch::Matchers::ContainsSubstring;
using namespace std::chrono_literals;

namespace {

/// Adds a user who is in no account, on a cluster that lets him submit.
void admit_stranger(Testbed& site, bool has_database) {
  site.slurm.state.site.users.push_back({.name = "eve"});
  site.slurm.state.site.cluster.enforces_associations = false;
  site.slurm.state.site.cluster.has_database = has_database;
  site.slurm.restart();
}

Fraction published_use(Testbed& site, const std::string& account) {
  Fraction total;
  for (const std::string& line : split(*read_file(StateFolder(site.slurm.state.folder).balances()), '\n')) {
    if (line.starts_with(fmt::format(R"({{"account":"{}")", account))) {
      const AccountLine read = parse_account_line(line, false);
      std::ranges::for_each(read.book.use, [&](const auto& use) { total += use.second.value(); });
    }
  }
  return total;
}

}  // namespace

TEST_CASE("the last balances stand while the ledger is lost, also those of an earlier release") {
  const bool is_of_earlier_release = GENERATE(false, true);
  const bool is_made_afresh = GENERATE(false, true);
  CAPTURE(is_of_earlier_release, is_made_afresh);
  Testbed site(testbed_policy("{when_short: refuse}"));
  const StateFolder folder(site.slurm.state.folder);
  site.bank.grant("physics", 10);
  if (is_of_earlier_release) {
    REQUIRE(std::filesystem::remove(folder.balances_origin()));
  }
  std::filesystem::rename(site.bank.ledger(), site.slurm.state.folder / "backup.db");
  if (is_made_afresh) {
    site.bank.enter({.account = "chemistry", .unit = "SU", .amount = 10, .from = current_instant()});
  }
  CHECK_THROWS_WITH(site.bank.collect(), ContainsSubstring(is_made_afresh ? "lacks grant 1" : "is missing"));
  CHECK(std::filesystem::exists(site.bank.ledger()) == is_made_afresh);
  CHECK(acct::read_ledger_fault(folder));
  site.slurm.restart();
  CHECK_THAT(site.slurm.submit("alice", "-t1").text, ContainsSubstring("50 SU short"));

  std::filesystem::rename(site.slurm.state.folder / "backup.db", site.bank.ledger());
  site.bank.grant("physics", 50);
  CHECK_FALSE(acct::read_ledger_fault(folder));
  CHECK(site.slurm.submit("alice", "-t1").accepted);
}

TEST_CASE("a backup is published only if the journal gives back the runs that it lacks") {
  const bool has_journal = GENERATE(true, false);
  Testbed site;
  const StateFolder folder(site.slurm.state.folder);
  site.bank.grant("physics", 100);
  std::filesystem::copy_file(site.bank.ledger(), site.slurm.state.folder / "backup.db");
  site.slurm.submit("alice", "-t1");
  site.slurm.schedule();
  site.slurm.advance(60s);
  const auto journal = folder.path() / "journal";
  std::filesystem::copy(journal, site.slurm.state.folder / "journal-copy");
  site.bank.collect();
  std::filesystem::rename(site.slurm.state.folder / "backup.db", site.bank.ledger());
  std::filesystem::remove_all(journal);
  std::filesystem::create_directory(journal);
  if (has_journal) {
    std::filesystem::copy(site.slurm.state.folder / "journal-copy", journal);
  }
  site.bank.collect();
  CHECK(published_use(site, "physics") == 60);
  CHECK(acct::read_ledger_fault(folder).has_value() != has_journal);
}

TEST_CASE("a user is told the funds only of an account that he may spend from") {
  Testbed site(testbed_policy("{when_short: refuse}"));
  admit_stranger(site, true);
  site.bank.grant("physics", 1000);
  const MessageJson question{{"question", "funds"}, {"account", "physics"}, {"unit", "SU"}};
  CHECK(site.slurm.ask("alice", question).at("answer").at("granted") == "1000");
  CHECK(!site.slurm.ask("eve", question).at("answer").contains("granted"));
}

TEST_CASE("a user spends only where he is a member, and falls under root") {
  Testbed site(testbed_policy("{when_short: refuse}"));
  admit_stranger(site, true);
  site.bank.grant("physics", 1000);
  site.bank.grant("root", 100);
  CHECK_THAT(site.slurm.submit("eve", "-t1 -A physics").text, ContainsSubstring("not a member of account physics"));
  CHECK_THAT(site.slurm.submit("eve", "-t2").text, ContainsSubstring("Account root is 20 SU short"));
  const auto job = site.slurm.submit("eve", "-t1");
  REQUIRE(job.accepted);
  CHECK_THAT(site.slurm.update("eve", job.id, "Account=physics").text, ContainsSubstring("not a member"));
  site.slurm.schedule();
  site.slurm.advance(60s);
  site.bank.collect();
  site.slurm.settle();
  CHECK(published_use(site, "root") == 60);
  CHECK_THAT(site.slurm.submit("alice", "-t1 -A physics").text, ContainsSubstring("Account root is 20 SU short"));
}

TEST_CASE("with no database the named account stands, and an empty one is put in words") {
  Testbed site(testbed_policy("{when_short: refuse, without_grant: short}"));
  admit_stranger(site, false);
  site.bank.grant("physics", 1000);
  CHECK(site.slurm.submit("eve", "-t1 -A physics").accepted);
  CHECK_THAT(site.slurm.submit("eve", "-t1").text, ContainsSubstring("The unnamed account is 60 SU short"));
}

TEST_CASE("with no gate, `wait` refuses and counts queued jobs") {
  Testbed site(testbed_policy("{when_short: wait}"), false);
  site.bank.grant("physics", 100);
  CHECK(site.slurm.submit("alice", "-t1 --hold").accepted);
  const auto second = site.slurm.submit("alice", "-t1");
  CHECK_FALSE(second.accepted);
  CHECK_THAT(second.text, ContainsSubstring("20 SU short"));
}

TEST_CASE("a user's jobs are counted wherever a rule reads them") {
  const std::string rule = GENERATE(
      R"(limit: {cpus: 1}, except: [{account: physics, limit: {cpus: "${8 - user.running.cpus}"}}])",
      R"(let: {left: 8 - user.running.cpus}, limit: {cpus: 1}, except: [{account: physics, limit: {cpus: "${left}"}}])",
      R"(limit: {cpus: 1}, except: [{when: user.running.jobs == 0}])");
  CAPTURE(rule);
  Testbed site(fmt::format("version: 1\nrules: [{{id: cores, {}}}]\n", rule));
  CHECK(site.slurm.submit("alice", "-t10 -c6").accepted);
  site.run();
  CHECK_THAT(site.slurm.submit("alice", "-t10 -c6").text, ContainsSubstring("[cores]"));
}

TEST_CASE("a user whose groups are not yet known is only told to try again") {
  const std::string rule = GENERATE("match: {group: guests}, refuse: No.", "match: {group: staff}, default: {time: 1h}",
                                    "limit: {cpus: 1}, except: [{group: staff}]");
  const std::string on_error = GENERATE("refuse", "accept");
  CAPTURE(rule, on_error);
  Testbed site(fmt::format("version: 1\non_error: {}\nrules: [{{id: own, {}}}, {{id: short, limit: {{time: 2h}}}}]\n",
                           on_error, rule));
  const auto job = site.slurm.submit("alice", "-c2");
  CHECK_FALSE(job.accepted);
  CHECK(trim(job.text) ==
        "The cluster refuses this job:\n  [own] Your name and groups are still being looked up. Please try again in a "
        "moment.");
}

TEST_CASE("a run is billed to the parent that its account had at its start, however late the collector is") {
  Testbed site;
  auto& parents = site.slurm.state.parents;
  parents = {{"physics", "arts"}, {"arts", "root"}, {"science", "root"}};
  site.bank.grant("arts", 10'000);
  site.bank.grant("science", 10'000);
  site.slurm.submit("alice", "-t1");
  site.slurm.schedule();
  parents["physics"] = "science";
  site.slurm.advance(1s);
  site.slurm.advance(1s);
  const auto later = site.slurm.submit("alice", "-t1 -c2");
  site.slurm.schedule();
  site.slurm.advance(58s);
  site.slurm.advance(2s);
  parents["physics"] = "arts";
  site.slurm.settle();
  site.slurm.restart();
  site.bank.collect();
  CHECK(published_use(site, "arts") == 60);
  CHECK(published_use(site, "science") == 120);
  acct::Ledger ledger(site.bank.ledger(), acct::Access::read);
  CHECK(ledger.entries({.under = {"science"}}).at(0).run.raw_id == later.id);
  CHECK(ledger.tree().parent_at("physics", current_instant()) == "arts");
}

TEST_CASE("an account that is made and moved within one second keeps its first parent for its first run") {
  Testbed site;
  site.slurm.state.parents = {{"physics", "arts"}};
  site.slurm.advance(200ms);
  const Instant start = current_instant();
  site.slurm.state.parents = {{"physics", "science"}};
  site.slurm.advance(200ms);
  site.slurm.settle();
  site.bank.collect();
  acct::Ledger ledger(site.bank.ledger(), acct::Access::read);
  CHECK(ledger.tree().parent_at("physics", start) == "arts");
  CHECK(ledger.tree().parent_at("physics", start + 2s) == "science");
}

TEST_CASE("a job waits while the gate cannot check it") {
  const bool is_at_start = GENERATE(false, true);
  CAPTURE(is_at_start);
  Testbed site;
  site.bank.grant("physics", 1000);
  const fake::Reply job = site.slurm.submit("alice", "-t5");
  site.slurm.settle();
  site.slurm.state.is_out_of_memory = !is_at_start;
  site.slurm.on_allocation = [&](tg_record&) { site.slurm.state.is_out_of_memory = true; };
  site.slurm.schedule();
  site.slurm.state.is_out_of_memory = false;
  site.slurm.on_allocation = nullptr;
  CHECK(site.running() == 0);
  CHECK_THAT(site.slurm.state.log, ContainsSubstring("the gate met an internal error"));
  if (is_at_start) {  // Slurm holds a job whose start has failed
    REQUIRE(site.slurm.set_priority("root", job.id, TG_UNLIMITED).accepted);
  }
  site.run();
  CHECK(site.runs(job));
}

}  // namespace tollgate::examples
