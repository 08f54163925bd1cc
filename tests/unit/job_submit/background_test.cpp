#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <future>

#include "core/file.h"
#include "job_submit/chores/folder_events.h"
#include "job_submit/chores/wakeup.h"
#include "job_submit/output/recorder.h"
#include "job_submit/users/name_cache.h"
#include "job_submit/users/name_service.h"
#include "job_submit/weights_keeper.h"
#include "scratch.h"

namespace tollgate {
namespace {

using Catch::Matchers::ContainsSubstring;
using namespace std::chrono_literals;

TEST_CASE_METHOD(Scratch, "the status is rewritten at a change and for the heartbeat") {
  const StateFolder state_folder(folder);
  Metrics metrics;
  Recorder recorder(state_folder, {.plugin_version = "1.2"}, metrics, log());
  const Instant start(1000s);
  PolicyState state{.loaded = LoadedPolicy{"abc", start, false, "a warning\n"}};
  const auto status_after = [&](std::chrono::seconds elapsed) {
    recorder.write_status_and_metrics(state, {"a problem"}, start + elapsed);
    return *read_status(state_folder);
  };
  CHECK(status_after(0s) ==
        Status{.plugin_version = "1.2", .heartbeat = start, .loaded = state.loaded, .problems = {"a problem"}});
  CHECK(status_after(1s).heartbeat == start);
  CHECK(status_after(kHeartbeatInterval).heartbeat == start + kHeartbeatInterval);
  state.last_failure = {"def", start, "bad\n"};
  CHECK(status_after(kHeartbeatInterval).last_failure == state.last_failure);
}

TEST_CASE("a status that cannot be read says why") {
  CHECK_THAT(status_from_json(R"({"version": 2})").error().message, ContainsSubstring("has version 2"));
  CHECK_THAT(status_from_json(R"({"version": 1})").error().message, ContainsSubstring("damaged"));
}

TEST_CASE("metrics count decisions by rule and time") {
  Metrics metrics;
  metrics.count_decision(Hook::submit, true, 7us);
  metrics.count_decision(Hook::submit, false, 2s);
  metrics.count_findings({{Finding::Kind::refusal, "a\"b", "here"}, {Finding::Kind::refusal, "a\"b", "there"}});
  const Names lines = split(metrics.render({.counters = metrics.counters(3)}), '\n');
  for (const char* line :
       {R"(tollgate_decisions_total{hook="submit",verdict="refuse"} 1)",
        R"(tollgate_rule_decisions_total{rule="a\"b",kind="refusal"} 1)",
        R"(tollgate_hook_seconds_bucket{le="0.000005"} 0)", R"(tollgate_hook_seconds_bucket{le="0.00001"} 1)",
        R"(tollgate_hook_seconds_bucket{le="+Inf"} 2)", "tollgate_hook_seconds_sum 2.000007",
        "tollgate_reload_failures_total 3", "tollgate_policy_loaded 0"}) {
    CAPTURE(line);
    CHECK(contains(lines, line));
  }
}

TEST_CASE_METHOD(Scratch, "only weights that differ are sent, and rejected ones not again at once") {
  Names sent;
  WeightsKeeper keeper(
      [&](const std::string& partition, const std::string& weights) {
        sent.push_back(partition);
        return weights == "bad" ? Error{"invalid"} : Result<>();
      },
      log());
  const Instant now(1000s);
  CHECK(keeper.repair({{"same", "CPU=1"}, {"other", "CPU=2"}}, {{"same", "CPU=1"}, {"other", ""}}, now) == 1);
  for (const auto later : {0s, 1s, 61s}) {
    CHECK(keeper.repair({{"picky", "bad"}}, {{"picky", ""}}, now + later) == 0);
  }
  CHECK(sent == Names{"other", "picky", "picky"});
  CHECK(keeper.problems() == Names{R"(Slurm rejects TRESBillingWeights="bad" for partition picky: invalid)"});
  keeper.repair({}, {}, now);
  CHECK(keeper.problems().empty());
}

TEST_CASE("a stalled look-up holds up neither the caller nor other users, and an outage keeps old answers") {
  std::promise<void> release;
  const auto released = release.get_future().share();
  std::atomic<int> failures = -1;
  NameCache cache(
      [&](std::uint32_t uid) -> std::shared_ptr<const UnixUser> {
        if (uid == 1) {
          released.wait();
        }
        if (failures >= 0) {
          ++failures;
          return nullptr;
        }
        return std::make_shared<const UnixUser>(UnixUser{std::to_string(uid), {"staff"}});
      },
      1ms);
  std::thread first(&NameCache::serve, &cache);
  std::thread second(&NameCache::serve, &cache);

  CHECK(cache.find(1) == nullptr);
  CHECK(eventually([&] { return cache.find(1) == nullptr && cache.find(2) != nullptr; }));
  failures = 0;
  CHECK(eventually([&] { return cache.find(2) != nullptr && failures > 1; }));

  release.set_value();
  cache.stop();
  first.join();
  second.join();
}

TEST_CASE("no wake-up is lost, whenever it is raised") {
  Wakeup ping;
  Wakeup pong;
  CHECK(ping.take());
  CHECK(pong.take());
  const auto receive = [](Wakeup& wakeup) {
    while (!wakeup.take()) {
      wakeup.wait(1min);
    }
  };
  const auto began = std::chrono::steady_clock::now();
  std::thread other([&] {
    for (int round = 0; round < 1000; ++round) {
      receive(ping);
      pong.raise();
    }
  });
  for (int round = 0; round < 1000; ++round) {
    ping.raise();
    receive(pong);
  }
  other.join();
  CHECK(std::chrono::steady_clock::now() - began < 1min);
}

TEST_CASE_METHOD(Scratch, "a file that is renamed into a watched folder ends a wait, and raises nothing") {
  Wakeup wakeup;
  CHECK(wakeup.take());
  const FolderEvents events;
  events.watch(folder, IN_MOVED_TO);
  CHECK_FALSE(wakeup.wait(0ms, events.descriptor()));
  REQUIRE(replace_file(folder / "new", "text", std::filesystem::perms{0600}));
  CHECK(wakeup.wait(1min, events.descriptor()));
  CHECK_FALSE(wakeup.take());
  events.clear();
  CHECK_FALSE(wakeup.wait(0ms, events.descriptor()));
}

TEST_CASE("the name service knows root") {
  CHECK(resolve_unix_user(0)->name == "root");
  CHECK(resolve_unix_user(0)->groups.at(0) == "root");
  CHECK(resolve_unix_user(4'000'000'000) == nullptr);
  CHECK(local_user_ids().at(0) == 0);
}

}  // namespace
}  // namespace tollgate
