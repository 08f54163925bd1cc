// work SECONDS [SEED]: searches for the requests that take admit() and admit_update() the most CPU time.
// work OPTION...: times one of them again and again, for a profiler.
//
// The oracle is the work really done, against that of an expression which spends the whole budget. So it finds work
// that is not counted, or counted too low, which coverage would not lead to and a sanitizer would distort.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <iostream>
#include <map>
#include <random>

#include "fuzz/work/requests.h"

namespace tollgate::fuzz {
namespace {

/// How many times as long as the reference a whole budget may take.
constexpr double kMostRatio = 2;

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

struct Score {
  /// For one budget of kMaxWork.
  double seconds = 0;
  WorkBudget work;
};

/// The quickest of up to `tries`, which stop at the first that is under `to_beat`.
Score score_of(const Prepared& request, int tries, double to_beat) {
  Score best{.seconds = 1e9};
  for (; tries > 0 && best.seconds > to_beat; --tries) {
    const double began = cpu_seconds();
    best.work = request.run().work;
    best.seconds = std::min(best.seconds, (cpu_seconds() - began) * kMaxWork / static_cast<double>(best.work.limit));
  }
  return best;
}

const Names kLists = {"-p {40:p%,}",
                      "-p {40:z#,}",
                      "-q {16:q#,}",
                      "-q {16:high,}",
                      "--reservation={16:r#,}",
                      "-x n[0001-{1=4920}]",
                      "-x {500:n$,}",
                      "-w n[0001-{1=64}]",
                      "-w x[1-{1=600}]",
                      "-w {50:n$,}",
                      "-x {9:a[1-3]}",
                      "-x {100:y}[1-{1=5000}]",
                      "-C '{16:ib|}amd'",
                      "-C '{16:f#&}ib'",
                      "-C 'ib*{1=3}'",
                      "--prefer='{16:(ib|}a{16:)}'",
                      "-L {16:l#:2,}x",
                      "-L {16:l#:1e99,}x",
                      "-a {100:#,}0",
                      "-a {9:1-100000,}0",
                      "-a 1-{1=1000}",
                      "--gres={9:gpu:t#:1,}gpu:z:1",
                      "--gpus={9:t#:1,}z:1",
                      "--comment={100:x}",
                      "-J '{100:\x01}'",
                      "-D {100:/a/..}",
                      "-o {100:a/}b",
                      "-A {100:a}",
                      "--mail-type=ALL --mail-user={100:m}",
                      "-q {100:q}",
                      "-p {100:p}"};
const Names kCounts = {"-n {1=58}",
                       "-c {1=57}",
                       "-N {1=2}",
                       "-N 1-{1=500}",
                       "--ntasks-per-node={1=4}",
                       "--gpus={1=4}",
                       "--gres=gpu:{1=2}",
                       "--gpus-per-task={1=1}",
                       "--cpus-per-gpu={1=8}",
                       "--ntasks-per-gpu={1=2}",
                       "--mem={1=64}G",
                       "--mem-per-cpu={1=4}G",
                       "--mem-per-gpu={1=8}G",
                       "-t {1=60}",
                       "-t {1=9000}",
                       "--exclusive",
                       "--overcommit",
                       "--contiguous",
                       "-m arbitrary",
                       "--quote",
                       "--max-cost={1=10}",
                       "--max-cost=99999999",
                       "--gpu-mem={1=10}G",
                       "--mincpus={1=8}",
                       "-q debug",
                       "-A project#",
                       "COMPONENTS={1=8}",
                       "SCRIPT={1000:mpirun -np }",
                       "SCRIPT={1000:sud sudo}",
                       "SCRIPT={1000:a\n}",
                       "POLICY=every-field"};
const Names kUpdates = {"Partition={40:p%,}p01",
                        "QOS={16:q#,}low",
                        "ReservationName={16:r#,}r",
                        "TimeLimit={1=120}",
                        "ExcNodeList=n[0001-{1=4920}]",
                        "ReqNodeList={50:n$,}n0001",
                        "NumNodes={1=2}",
                        "NumTasks={1=58}",
                        "CPUsPerTask={1=4}",
                        "MinMemoryNode={1=1000}",
                        "Features={16:ib|}amd",
                        "Gres=gpu:{1=2}",
                        "Comment={100:x}",
                        "Licenses={16:l#:2,}x",
                        "Nice={1=5}",
                        "MailUser={10:m}",
                        "WCKey={10:w}"};

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  std::size_t below(std::size_t count) { return random_() % count; }

  Names mutated(Names options) {
    for (std::size_t edits = 1 + below(3); edits > 0; --edits) {
      const std::size_t kind = options.empty() ? 0 : below(10);
      if (kind < 4) {
        const Names& choices = kind < 2 ? kCounts : kind == 2 || below(2) == 0 ? kLists : kUpdates;
        options.push_back((&choices == &kUpdates ? "UPDATE=" : "") + choices[below(choices.size())]);
      } else if (kind < 6 || options.size() > 12) {
        options.erase(options.begin() + static_cast<std::ptrdiff_t>(below(options.size())));
      } else {
        rescale(options[below(options.size())]);
      }
    }
    return options;
  }

 private:
  void rescale(std::string& option) {
    const std::size_t open = below(2) == 0 ? option.find('{') : option.rfind('{');
    if (open == std::string::npos) {
      return;
    }
    const std::size_t start = open + (option.compare(open, 3, "{1=") == 0 ? 3 : 1);
    const std::size_t length = option.find_first_of(":}", start) - start;
    const std::int64_t count = *parse_integer(option.substr(start, length));
    const std::int64_t tenths = std::array{1, 5, 8, 13, 20, 40, 100}.at(below(7));
    option.replace(start, length, std::to_string(std::clamp<std::int64_t>(((count * tenths) + 9) / 10, 1, 1'000'000)));
  }

  std::mt19937 random_;
};

struct Found {
  Names options;
  Score score;
};

/// The dearest request is kept for each option and outcome, so that the search does not settle on one kind.
void keep_if_dearer(const Names& options, std::map<std::string, Found>& dearest) {
  const auto request = prepare(options);
  if (!request) {
    return;
  }
  const double began = cpu_seconds();
  const Outcome outcome = request->run();
  const double seconds = (cpu_seconds() - began) * kMaxWork / static_cast<double>(outcome.work.limit);
  std::optional<Score> score;
  for (const std::string& option : options) {
    Found& found = dearest[fmt::format("{} {} {}", option.substr(0, option.find('{')), outcome.accepted,
                                       outcome.work.spent == outcome.work.limit)];
    if (seconds > found.score.seconds) {
      score = score ? score : score_of(*request, 2, found.score.seconds);
      found = score->seconds > found.score.seconds ? Found{options, *score} : found;
    }
  }
}

int search(double seconds, unsigned seed) {
  const double reference = score_of(*prepare({"POLICY=endless"}), 15, 0).seconds;
  Mutator mutator(seed);
  std::map<std::string, Found> dearest;
  std::size_t tried = 0;
  for (; cpu_seconds() < seconds; ++tried) {
    const bool is_new = dearest.empty() || mutator.below(8) == 0;
    const auto parent =
        std::next(dearest.begin(), is_new ? 0 : static_cast<std::ptrdiff_t>(mutator.below(dearest.size())));
    keep_if_dearer(mutator.mutated(is_new ? Names() : parent->second.options), dearest);
  }

  std::map<Names, Score> distinct;
  for (const auto& [key, found] : dearest) {
    if (!found.options.empty() && !distinct.contains(found.options)) {
      distinct[found.options] = score_of(*prepare(found.options), 3, 0);
    }
  }
  std::vector<std::pair<Names, Score>> ranked(distinct.begin(), distinct.end());
  std::ranges::sort(ranked, std::greater(), [](const auto& entry) { return entry.second.seconds; });
  ranked.resize(std::min<std::size_t>(ranked.size(), 12));
  for (const auto& [options, score] : ranked) {
    fmt::print("{:5.2f} {:9} steps  {}\n", score.seconds / reference, score.work.spent, printable(join(options, " ")));
  }
  const double worst = ranked.at(0).second.seconds;
  fmt::print("{} requests in {:.0f} s; the worst took {:.1f} ms, {:.2f} times the reference; at most {} is allowed\n",
             tried, cpu_seconds(), worst * 1000, worst / reference, kMostRatio);
  return worst <= kMostRatio * reference ? 0 : 1;
}

}  // namespace
}  // namespace tollgate::fuzz

int main(int count, char** words) {
  using tollgate::parse_integer;
  const auto seconds = count > 1 ? parse_integer(words[1]) : std::nullopt;
  if (!seconds) {
    const auto request = count > 1 ? tollgate::fuzz::prepare({words + 1, words + count}) : std::nullopt;
    if (!request) {
      std::cerr << "usage: work SECONDS [SEED], or work OPTION... with options that sbatch takes\n";
      return 2;
    }
    const auto score = tollgate::fuzz::score_of(*request, 20, 0);
    fmt::print("{:.1f} ms for {} steps\n", score.seconds * 1000, score.work.spent);
    return 0;
  }
  return tollgate::fuzz::search(static_cast<double>(*seconds), count > 2 ? parse_integer(words[2]).value_or(1) : 1);
}
