#include <sys/stat.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "core/file.h"
#include "job_submit/output/recorder.h"
#include "job_submit/reload/policy_loader.h"
#include "scratch.h"
#include "state/content_hash.h"
#include "state/policy_history.h"

namespace tollgate {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

constexpr std::chrono::milliseconds kShortQuiet{10};

std::string policy_of(const std::string& site) { return "version: 1\nsite: " + site + "\n"; }
std::string policy_with_table() { return policy_of("Tabled") + "tables:\n  banned: {file: banned.yaml}\n"; }

/// The loader and the recorder, as the plugin's threads drive them.
struct Controller : Scratch {
  Controller() {
    write("tollgate.yaml", policy_of("First"));
    restart();
  }

  void restart() {
    recorder.emplace(state_folder, Status{}, metrics, log());
    loader.emplace(path, state_folder, log(), kShortQuiet);
    step();
  }
  void step() {
    loader->poll(nullptr);
    recorder->save_policy(*loader->state());
  }
  void let_it_react() {
    step();
    std::this_thread::sleep_for(3 * kShortQuiet);
    step();
  }
  [[nodiscard]] std::string site() const { return loader->state()->policy ? loader->state()->policy->site : "none"; }
  bool comes_to(const std::string& wanted) {
    return eventually([&] { return step(), site() == wanted; });
  }
  std::string next_failure() {
    const auto before = loader->state()->failures;
    REQUIRE(eventually([&] { return step(), loader->state()->failures > before; }));
    return loader->state()->last_failure->diagnostics;
  }

  fs::path path = folder / "tollgate.yaml";
  StateFolder state_folder{folder};
  Metrics metrics;
  std::optional<PolicyLoader> loader;
  std::optional<Recorder> recorder;
};

TEST_CASE_METHOD(Controller, "every way of replacing the policy is noticed") {
  CHECK(site() == "First");
  write("tollgate.yaml", policy_of("Edits"));
  CHECK(comes_to("Edits"));
  CHECK(loader->state()->loaded->hash == content_hash(policy_of("Edits")));

  write("draft", policy_of("Renamed"));
  fs::rename(folder / "draft", path);
  CHECK(comes_to("Renamed"));

  fs::create_directory(folder / "v1");
  write("v1/policy", policy_of("Linked"));
  fs::create_symlink("v1/policy", folder / "link");
  fs::rename(folder / "link", path);
  CHECK(comes_to("Linked"));
  write("v1/policy", policy_of("Behind"));
  CHECK(comes_to("Behind"));
}

TEST_CASE_METHOD(Controller, "a file is not read while its writer has it open, even across a restart") {
  std::ofstream writer(path);
  writer << policy_of("Slow") << std::flush;
  let_it_react();
  CHECK(site() == "First");
  restart();
  let_it_react();
  CHECK(site() == "First");
  writer.close();
  CHECK(comes_to("Slow"));
  CHECK_FALSE(fs::exists(state_folder.unfinished_edits()));
}

TEST_CASE_METHOD(Controller, "a bad file is reported once and changes nothing") {
  write("tollgate.yaml", "rules: [");
  CHECK_THAT(next_failure(), ContainsSubstring("tollgate.yaml:1:"));
  let_it_react();
  CHECK(loader->state()->failures == 1);
  CHECK_THAT(logged, ContainsSubstring("policy not loaded; the last good one stays in force"));

  restart();
  CHECK(site() == "First");
  CHECK(loader->state()->loaded->from_saved_copy);
  CHECK(loader->state()->last_failure->current);

  write("tollgate.yaml", policy_of("Mended"));
  CHECK(comes_to("Mended"));
  CHECK_FALSE(loader->state()->last_failure->current);
}

TEST_CASE_METHOD(Controller, "a file that the policy names is watched and saved with it") {
  write("tollgate.yaml", policy_with_table());
  CHECK_THAT(next_failure(), ContainsSubstring("banned.yaml"));
  write("banned.yaml", "[a]\n");
  CHECK(comes_to("Tabled"));
  write("banned.yaml", "[b]\n");
  CHECK(eventually([&] { return step(), loader->state()->files->named.at("banned.yaml") == "[b]\n"; }));

  fs::remove(folder / "banned.yaml");
  restart();
  CHECK(site() == "Tabled");
  CHECK(loader->state()->files->named.at("banned.yaml") == "[b]\n");
}

std::string policy_with_live_table(const std::string& site) {
  return policy_of(site) +
         "tables: {quota: {file: quota.json, live: true, max_age: 1d}}\n"
         "rules: [{id: quota, when: 'job.tasks > tables.quota[user.name]', refuse: No.}]\n";
}

struct ControllerWithLiveTable : Controller {
  ControllerWithLiveTable() {
    write("quota.json", R"({"alice": 1})");
    write("tollgate.yaml", policy_with_live_table("Live"));
    REQUIRE(comes_to("Live"));
  }

  [[nodiscard]] std::string rows() const {
    const Vocabulary::Symbol& quota = *loader->state()->policy->constants.find("tables.quota");
    return format_value(quota.constant, quota.type);
  }
  [[nodiscard]] std::string problems() const { return join(loader->state()->table_problems, "\n"); }
  bool comes_to_rows(const std::string& wanted) {
    return eventually([&] { return step(), rows() == wanted && problems().empty(); });
  }
  bool reports(const std::string& words) {
    return eventually([&] { return step(), problems().find(words) != std::string::npos; });
  }

  fs::path table = folder / "quota.json";
};

TEST_CASE_METHOD(ControllerWithLiveTable, "a rewrite of a live table changes nothing that is priced or recorded") {
  CHECK(rows() == "{alice: 1}");
  const auto before = loader->state();
  write("quota.json", R"({"bob": 2})");
  CHECK(comes_to_rows("{bob: 2}"));
  const auto after = loader->state();
  CHECK(after->bare_policy == before->bare_policy);
  CHECK(after->files == before->files);
  CHECK(after->loaded == before->loaded);
  CHECK(after->price_changes == before->price_changes);
  CHECK(after->loaded->hash == content_hash(policy_with_live_table("Live")));
  CHECK(or_throw(list_history(state_folder)).size() == 2);
}

TEST_CASE_METHOD(ControllerWithLiveTable, "the last good live table outlasts a fault, a restart and an edit") {
  std::string cause;
  SECTION("missing") {
    fs::remove(table);
    cause = "quota.json: No such file";
  }
  SECTION("empty") {
    write("quota.json", "");
    cause = "quota.json is empty";
  }
  SECTION("cut short") {
    write("quota.json", R"({"alice": 2, )");
    cause = "quota.json:1: not valid YAML";
  }
  SECTION("of the wrong type") {
    write("quota.json", R"({"alice": "two"})");
    cause = "tollgate.yaml:4: cannot compare a number with text";
  }
  SECTION("too large") {
    write("quota.json", std::string(kMaxFileSize + 1, ' '));
    cause = "quota.json is larger than the limit";
  }
  SECTION("too old") {
    write("draft", R"({"alice": 2})");
    fs::last_write_time(folder / "draft", fs::last_write_time(table) - std::chrono::hours(25));
    fs::rename(folder / "draft", table);
    cause = "quota.json is older than its `max_age` of 24h";
  }
  SECTION("open to all") {
    write("quota.json", R"({"alice": 2})");
    fs::permissions(table, fs::perms::others_write, fs::perm_options::add);
    cause = "quota.json can be changed by any user";
  }
  SECTION("a pipe") {
    fs::remove(table);
    REQUIRE(::mkfifo(table.c_str(), 0644) == 0);
    cause = "quota.json is not a regular file";
  }
  CHECK(reports(cause));
  CHECK_THAT(problems(), ContainsSubstring("the last good one stands"));
  CHECK(rows() == "{alice: 1}");
  restart();
  CHECK(rows() == "{alice: 1}");
  CHECK(reports(cause));
  write("tollgate.yaml", policy_with_live_table("Edited"));
  CHECK(comes_to("Edited"));
  CHECK(rows() == "{alice: 1}");
  CHECK(loader->state()->failures == 0);

  fs::remove(table);
  write("quota.json", R"({"alice": 3})");
  CHECK(comes_to_rows("{alice: 3}"));
}

TEST_CASE_METHOD(ControllerWithLiveTable, "the writer of a live table does not hold up the policy") {
  std::ofstream writer(table);
  writer << "alice: 2\n" << std::flush;
  write("tollgate.yaml", policy_with_live_table("Edited"));
  CHECK(comes_to("Edited"));
  CHECK(rows() == "{alice: 1}");
  writer << "bob: 3\n";
  writer.close();
  CHECK(comes_to_rows("{alice: 2, bob: 3}"));
}

TEST_CASE_METHOD(ControllerWithLiveTable, "a live table that nobody rewrites is reported as it grows old") {
  write("tollgate.yaml", policy_of("Brief") + "tables: {quota: {file: quota.json, live: true, max_age: 1s}}\n");
  CHECK(reports("quota.json is older than its `max_age` of 1s"));
  CHECK(rows() == "{alice: 1}");
  write("quota.json", R"({"alice": 1})");
  CHECK(comes_to_rows("{alice: 1}"));
}

TEST_CASE_METHOD(ControllerWithLiveTable, "a damaged copy of the live tables stops no policy") {
  fs::remove(table);
  fs::resize_file(state_folder.last_good_tables(), 50);
  restart();
  CHECK(site() == "Live");
  CHECK(reports("rules that need it are skipped"));
  CHECK_THAT(logged, ContainsSubstring("last-good-tables: it is damaged"));
}

TEST_CASE_METHOD(Controller, "a policy that anyone could have written is refused until that is mended") {
  write("tollgate.yaml", policy_of("Open"));
  fs::path exposed;
  SECTION("the file") { exposed = path; }
  SECTION("its folder") { exposed = folder; }
  fs::permissions(exposed, fs::perms::others_write, fs::perm_options::add);
  CHECK_THAT(next_failure(), ContainsSubstring("can be changed by any user; run `chmod go-w " + exposed.string()));
  CHECK(site() == "First");
  fs::permissions(exposed, fs::perms::others_write, fs::perm_options::remove);
  CHECK(comes_to("Open"));
}

TEST_CASE_METHOD(Controller, "a damaged saved copy is not used") {
  const std::string packed = *read_file(state_folder.last_good_policy());
  write("tollgate/last-good-policy", packed.substr(0, packed.size() - 3));
  fs::remove(path);
  restart();
  CHECK(site() == "none");
  CHECK_THAT(logged, ContainsSubstring("damaged or cut short") && ContainsSubstring("every job is refused"));
}

TEST_CASE_METHOD(Controller, "a standby with a bad file takes over with what the other controller saved") {
  write("tollgate.yaml", "rules: [");
  next_failure();
  write("tollgate/last-good-policy", pack_policy_files({policy_of("Later"), {}}));
  loader->prefer_saved_copy_to_a_bad_file();
  CHECK(site() == "Later");
}

TEST_CASE("a saved policy keeps every byte") {
  const PolicyFiles files{"a\r\n\xff\n12\n", {{"two\nlines", ""}, {"b", std::string("\0", 1)}}};
  CHECK(*unpack_policy_files(pack_policy_files(files)) == files);
  CHECK_THAT(unpack_policy_files("tollgate last good policy 2\n").error().message, ContainsSubstring("begin with"));
}

}  // namespace
}  // namespace tollgate
