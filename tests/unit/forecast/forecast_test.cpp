#include "forecast/forecast.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <limits>
#include <map>
#include <random>

#include "forecast/bounds.h"
#include "forecast/node_pool.h"
#include "support/example_clusters.h"

namespace tollgate::examples {
namespace {

using enum Quantity;
using RangeRow = std::tuple<std::string, Quantity, std::string>;

void check_range(const RangeRow& row, const Cluster& cluster) {
  const auto& [options, quantity, expected] = row;
  CAPTURE(options, quantity);
  const Forecast result = outlook(options, cluster);
  CHECK(result.fits);
  CHECK(shown(result[quantity]) == expected);
}

std::vector<std::map<std::string, std::string>> measured_forms() {
  const Names lines = split(text_of("tests/cluster/data/request-forms.tsv"), '\n');
  const Names columns = split(lines.at(0), '\t');
  std::vector<std::map<std::string, std::string>> rows;
  for (std::size_t line = 1; line < lines.size(); ++line) {
    const Names cells = split(lines[line], '\t');
    auto& row = rows.emplace_back();
    for (std::size_t column = 0; column < columns.size(); ++column) {
      row[columns[column]] = cells.at(column);
    }
  }
  return rows;
}

TEST_CASE("from 26.05, CPUs for each GPU let a job run on fewer nodes than its tasks for each node need") {
  const std::string options = "-p gpu-defaults -N1-3 -n3 --ntasks-per-node=1 --gpus=2";
  Cluster cluster = mixed();
  CHECK_FALSE(outlook(options, cluster).fits);
  cluster.release = {26, 5};
  check_range({options, gpus, "2"}, cluster);
  CHECK(outlook(options, cluster)[cpus].most >= 12);
  CHECK_FALSE(outlook(options + " -p gpu", cluster).fits);
}

TEST_CASE("what real Slurm gave each measured request lies within its range") {
  const auto [prefix, release] =
      GENERATE(table<std::string, SlurmRelease>({{"v2205_", {22, 5}}, {"v2411_", {24, 11}}}));
  Cluster cluster = capella();
  cluster.release = release;
  int ran = 0;
  for (const auto& row : measured_forms()) {
    if (row.at(prefix + "outcome") != "ran") {
      continue;
    }
    ++ran;
    CAPTURE(prefix, row.at("args"));
    const Forecast result =
        forecast(submitted(row.at("args"), cluster), cluster, *cluster.find_partition(row.at(prefix + "partition")));
    CHECK(result.fits);
    for (const auto& [column, quantity] : std::map<std::string, Quantity>{{"nodes", nodes},
                                                                          {"cpus", cpus},
                                                                          {"max_cpus_per_node", cpus_per_node},
                                                                          {"gpus", gpus},
                                                                          {"max_gpus_per_node", gpus_per_node},
                                                                          {"memory_mb", memory}}) {
      const Fraction given = *parse_fraction(row.at(prefix + column));
      CAPTURE(column, given.exact(), shown(result[quantity]));
      CHECK((result[quantity].least <= given && given <= result[quantity].most));
    }
    CHECK((row.at("kind") != "ordinary" || result[cpus_per_node].most <= 56));
  }
  CHECK(ran > 130);
}

TEST_CASE("tasks may be spread unevenly, and over more nodes than they need") {
  check_range(GENERATE(values<RangeRow>({
                  {"-N2 -n58", cpus_per_node, "29..57"},
                  {"-N2 -n112", cpus_per_node, "56..64"},
                  {"-N2 -n112 --ntasks-per-node=56", cpus_per_node, "56"},
                  {"-n112 --ntasks-per-socket=28", cpus_per_node, "56"},
                  {"-N2 -n8 -c14 --gpus-per-task=1", cpus_per_node, "56"},
                  {"-n4", nodes, "1..2"},
                  {"-n4", cpus, "4"},
                  {"-c8", nodes, "1"},
                  {"-N1-2", nodes, "1..2"},
                  {"-N1-2 --use-min-nodes", nodes, "1"},
                  {"-N1,2 --use-min-nodes", nodes, "1..2"},
                  {"-N2 --gres=gpu:4 --ntasks-per-gpu=2 -c7", cpus_per_node, "56"},
                  {"--gres=gpu:1 -c8 --gres-flags=enforce-binding", cpus, "8..64"},
                  {"--gres=gpu:1 -n1 -c8 --gres-flags=enforce-binding", cpus, "8"},
                  {"-N2 --ntasks-per-node=3", tasks, "6"},
                  {"-N2 --mincpus=57", cpus_per_node, "57"},
                  {"--overcommit -N1 -n100", cpus, "1"},
                  {"-m arbitrary -w c1,c1,c1,c2,c2", cpus_per_node, "3"},
              })),
              capella());
}

TEST_CASE("GPUs count however they are asked for") {
  check_range(GENERATE(values<RangeRow>({
                  {"--gpus=1", gpus, "1"},
                  {"--gres=gpu", gpus, "1"},
                  {"-N2 --gpus-per-node=3", gpus, "6"},
                  {"-n3 --gpus-per-task=2", gpus, "6"},
                  {"-n8 --ntasks-per-gpu=2", gpus, "4"},
                  {"--sockets-per-node=2 --gpus-per-socket=2", gpus, "2..4"},
                  {"-n2 --gres=gpu:4", gpus, "4..8"},
                  {"-n2 --gpus=1", gpus, "1..2"},
                  {"-n1 --ntasks-per-gpu=2", gpus, "0"},
                  {"-n4 --gpus-per-task=1 --cpus-per-gpu=15 --ntasks-per-node=3", gpus, "4..6"},
                  {"--exclusive", gpus, "4"},
                  {"--exclusive --gpus=4", nodes, "1"},
                  {"-N2 --gpus=5", gpus_per_node, "3..4"},
                  {"--gpus=8 --cpus-per-gpu=12", cpus_per_gpu, "12"},
                  {"--gpus=5 --cpus-per-gpu=15", cpus, "75..120"},
                  {"-c4", cpus_per_gpu, "0"},
              })),
              capella());
}

TEST_CASE("memory counts however it is asked for, or else by Slurm's defaults") {
  check_range(GENERATE(values<RangeRow>({
                  {"--mem=0", memory_per_node, "32000"},
                  {"--mem-per-cpu=0", memory, "32000"},
                  {"-n1", memory_per_cpu, "500"},
                  {"-n2 --mem=1000", memory, "1000..2000"},
                  {"-n2 --mem=1000", memory_per_cpu, "500..1000"},
                  {"--exclusive", memory, "8000"},
                  {"-n20 --mem-per-cpu=4000", cpus_per_node, "7..8"},
                  {"-p gpu --gpus=3 --mem-per-gpu=100", memory, "300"},
                  {"-p gpu -n4 --gpus-per-task=1 -c2 --mem-per-cpu=100", memory_per_gpu, "200"},
                  {"-p gpu-defaults --gres=gpu:a100:2", memory, "14000"},
                  {"-p whole", memory, "9000"},
                  {"-p all -w h1 --mem=0", memory, "95000"},
              })),
              mixed());
}

TEST_CASE("the partition's nodes and settings change what a request gets") {
  check_range(GENERATE(values<RangeRow>({
                  {"-p smt -c3", cpus, "4"},
                  {"-p smt -c3 --threads-per-core=1", cpus, "6"},
                  {"-p smt -N1 -n3 --ntasks-per-core=1", cpus, "6"},
                  {"-p all -c3", cpus, "3..4"},
                  {"-p whole", cpus, "16..28"},
                  {"-p whole", gpus, "0..6"},
                  {"-p whole -c20", cpus, "28"},
                  {"-p whole -C plain", cpus, "16"},
                  {"-p whole -C plain --prefer=smt", cpus, "16..28"},
                  {"-p whole -x 'h[1-2],g[1-3]'", gpus, "0"},
                  {"-p whole -x 'h[1-2],g[1-3],x[1-60000]'", gpus, "0"},
                  {"-p whole -w p1,h1", cpus, "44"},
                  {"-p whole -N1 -w p1,h1", cpus, "16..28"},
                  {"-p gpu-defaults --gres=gpu:a100:2", cpus, "6"},
                  {"-p gpu-defaults --gres=gpu:a100:2 -c2", cpus, "2"},
                  {"-p lean -C plain --mem-per-cpu=7000", cpus, "4"},
                  {"-p lean -C plain --mem=9000", cpus, "5"},
                  {"-p fenced -n20", cpus_per_node, "7..10"},
                  {"-p wide", nodes, "2"},
                  {"-p all --gres=shard:3", gpus, "0"},
              })),
              mixed());
}

TEST_CASE("the unit of allocation decides how CPUs round") {
  const auto [unit, expected] = GENERATE(table<AllocationUnit, std::string>({{AllocationUnit::cpu, "3"},
                                                                             {AllocationUnit::core, "4"},
                                                                             {AllocationUnit::socket, "12..24"},
                                                                             {AllocationUnit::node, "24"}}));
  Cluster cluster = mixed();
  cluster.allocation_unit = unit;
  check_range({"-p smt -c3", cpus, expected}, cluster);
}

TEST_CASE("specialised cores bound every request, unless jobs may use them") {
  Cluster cluster = capella();
  NodeGroup group = cluster.partitions[0].node_groups[0];
  group.shape.core_spec_count = 8;
  cluster.partitions[0].node_groups = std::vector{group};
  check_range({"-n112", cpus_per_node, "56"}, cluster);
  check_range({"--exclusive", cpus_per_node, "56"}, cluster);
  check_range({"--core-spec=0", cpus_per_node, "1"}, cluster);
  cluster.allow_spec_resources_usage = true;
  check_range({"--core-spec=0", cpus_per_node, "56..64"}, cluster);
}

TEST_CASE("a request that no node can hold is given as asked") {
  const auto [options, quantity, expected] = GENERATE(values<RangeRow>({
      {"--mem=1T", memory_per_node, "1048576"},
      {"-c100", cpus_per_node, "100"},
      {"-c10 --mem-per-cpu=100G", memory, "1024000"},
      {"--gres=gpu:5", gpus, "5"},
      {"--gres=gpu:a100:1", gpus, "1"},
      {"-N3", nodes, "3"},
      {"-n200", nodes, "4"},
      {"-w m1", nodes, "1"},
      {"-C nosuch -c2", cpus, "2"},
  }));
  CAPTURE(options);
  const Forecast result = outlook(options, capella());
  CHECK_FALSE(result.fits);
  CHECK(shown(result[quantity]) == expected);
  CHECK(shown(forecast(submitted("-n4 -c2", capella()), capella(), {})[cpus]) == "8");
}

TEST_CASE("a job may get any type of GPU that it does not rule out") {
  CHECK(outlook("-p all --gpus=1", mixed()).gpu_types == Names{"a100", "h100", "l40"});
  CHECK(outlook("-p all --gpus=l40:1", mixed()).gpu_types == Names{"l40"});
  CHECK(outlook("-p all --gpus=l40:1 --exclusive", mixed()).gpu_types == Names{"h100", "l40"});
  CHECK(outlook("-p all", mixed()).gpu_types.empty());
}

TEST_CASE("a constraint is read from left to right, and excludes no node where it is unclear") {
  const auto [constraint, holds] = GENERATE(table<std::string, bool>({{"a", true},
                                                                      {"a&c", false},
                                                                      {"a,b", true},
                                                                      {"c|b", true},
                                                                      {"a|b&c", false},
                                                                      {"a|(b&c)", true},
                                                                      {"[c|d]&a", false},
                                                                      {"c*2&d*1", true},
                                                                      {"(c", true},
                                                                      {"c)", true}}));
  CAPTURE(constraint);
  CHECK(may_satisfy(constraint, {"a", "b"}) == holds);
}

TEST_CASE("capping the node count narrows a range and keeps Slurm's aim") {
  const auto capped = [](const std::string& options, std::int64_t count) {
    Request request = submitted(options, mixed());
    Forecaster forecaster(mixed());
    cap_node_count(request, count, forecaster, partition_of(request, mixed()));
    return request;
  };
  CHECK(shown(outlook(capped("-p gpu -n8 --gres=gpu:2", 1), mixed())[gpus]) == "2");
  CHECK(shown(outlook(capped("-c2", 3), mixed())[nodes]) == "1");
  CHECK(capped("-n8", 2).use_min_nodes);
  CHECK_FALSE(capped("-N1-3", 2).use_min_nodes);
  CHECK(capped("-N1-2", 3) == submitted("-N1-2", mixed()));
  CHECK(capped("-N2-3", 1).max_nodes == 2);
}

TEST_CASE("any counts at all give ranges that are in order") {
  constexpr std::array<std::int64_t, 9> kCounts{
      0, 1, 2, 3, 7, 16, 65533, 0xfffffffd, std::numeric_limits<std::int64_t>::max()};
  std::mt19937 random(1);
  const auto count = [&] { return kCounts.at(random() % (random() % 4 == 0 ? kCounts.size() : 5)); };
  int fitting = 0;
  for (int round = 0; round < 20000; ++round) {
    Request request{.overcommit = random() % 8 == 0, .use_min_nodes = random() % 8 == 0};
    for (Request::Count* field :
         {&request.min_nodes, &request.max_nodes, &request.tasks, &request.cpus_per_task, &request.min_cpus,
          &request.min_cpus_per_node, &request.tasks_per_node, &request.tasks_per_socket, &request.tasks_per_core,
          &request.tasks_per_gpu, &request.threads_per_core, &request.cpus_per_gpu, &request.memory_per_gpu}) {
      *field = random() % 4 == 0 ? Request::Count(count()) : std::nullopt;
    }
    for (auto* list :
         {&request.tres_per_job, &request.tres_per_node, &request.tres_per_socket, &request.tres_per_task}) {
      *list = random() % 5 == 0 ? TresList{{.name = "gpu", .count = count()}} : TresList{};
    }
    if (random() % 2 == 0) {
      request.memory = {count(), random() % 2 == 0};
    }
    const Forecast result = forecast(request, mixed(), mixed().partitions.at(random() % mixed().partitions.size()));
    fitting += result.fits ? 1 : 0;
    CAPTURE(round);
    REQUIRE(
        std::ranges::all_of(result.ranges, [](const Range& one) { return 0 <= one.least && one.least <= one.most; }));
  }
  CHECK(fitting > 5000);
}

/// Its GPU nodes have two threads a core, which are handed out singly.
Cluster with_single_threads() {
  Cluster cluster = mixed();
  cluster.allocation_unit = AllocationUnit::cpu;
  for (Partition& partition : cluster.partitions) {
    std::vector<NodeGroup> groups(partition.node_groups.begin(), partition.node_groups.end());
    for (NodeGroup& group : groups) {
      if (group.names.front() == "g1") {
        group.shape.threads_per_core = 2;
        group.shape.cpus *= 2;
      }
    }
    partition.node_groups = groups;
  }
  return cluster;
}

void check_holds(const std::tuple<std::string, Quantity, Fraction>& row, const Cluster& cluster) {
  const auto& [options, quantity, given] = row;
  const Range range = outlook(options, cluster)[quantity];
  CAPTURE(options, quantity, given.exact(), shown(range));
  CHECK((range.least <= given && given <= range.most));
}

TEST_CASE("what real Slurm gave unusual requests lies within their ranges") {
  check_holds(GENERATE(table<std::string, Quantity, Fraction>({
                  {"-p fenced -N1,3 --gpus=7 --cpus-per-gpu=2", cpus, 24},
                  {"-p whole -n3 -w p2,p2 -m arbitrary", nodes, 2},
                  {"-p gpu-defaults -w g2,g2,g2 -m arbitrary --gpus=3", cpus, 3},
                  {"-p gpu -w g2,g2,g2 -m arbitrary --gpus=3 --cpus-per-gpu=2", cpus, 7},
                  {"-p gpu -N2 -n5 --ntasks-per-node=3 --gpus-per-task=1 --gres-flags=enforce-binding", gpus, 6},
                  {"-p lean -N2 -n3 --mem-per-cpu=3000", cpus, 5},
                  {"-p lean -N2 -n3 --mem-per-cpu=3000", memory, 7500},
                  {"-p lean --mem-per-cpu=10666 -w p1,s3 --spread-job -B 2:2", cpus, 43},
                  {"-p gpu-defaults -n1 --gres=gpu:h100:1,gpu:l40:1", cpus, 4},
                  {"-p gpu-defaults -n1 --gres=gpu:h100:1,gpu:l40:1", cpus_per_gpu, 2},
                  {"-p gpu -n2 --gpus=3 -m plane=3", nodes, 3},
                  {"-p smt -N2 -O -n8 --mincpus=4 --hint=nomultithread", cpus, 8},
              })),
              mixed());
}

TEST_CASE("so does what it gave them where it hands out single threads") {
  check_holds(GENERATE(table<std::string, Quantity, Fraction>({
                  {"-p gpu -N2 -n3 --ntasks-per-node=2 -c5 --gpus-per-task=1 --contiguous", gpus, 4},
                  {"-p gpu -N2 -n3 --ntasks-per-node=2 --gpus-per-task=1", cpus_per_gpu, Fraction(3, 4)},
                  {"-p fenced -n3 --ntasks-per-node=2 --gpus-per-task=2 --ntasks-per-core=2", gpus, 8},
                  {"-p gpu -n1 --gpus=3", nodes, 3},
                  {"-p gpu -n2 --gpus=8 --mem=38000", memory, 114000},
                  {"-p gpu -n1 -c24 --gres=gpu:1 -C big*2", cpus_per_gpu, 12},
                  {"-p wide -n1 -c8 --mem=10000 -O --hint=nomultithread", memory_per_cpu, 2500},
                  {"-p gpu -N2-3 --gpus-per-socket=2 --sockets-per-node=2 -O", cpus_per_node, 2},
                  {"-p fenced -N1 -n24 --gres=gpu:1 --cpus-per-gpu=5 -O", cpus, 24},
                  {"-p gpu-defaults -w h1,h1 -m arbitrary -O", cpus, 2},
                  {"-p gpu -n9 --mincpus=24 --ntasks-per-gpu=4 --gres=gpu:1", gpus, 3},
              })),
              with_single_threads());
}

TEST_CASE("GPUs for each task are exact where a core is one CPU") {
  check_range({"-p gpu -N2 -n3 --ntasks-per-node=2 -c5 --gpus-per-task=1", gpus, "3"}, mixed());
}

TEST_CASE("another partition's DefMemPerGPU may leave a job all of a node's memory, whatever MaxMemPerCPU says") {
  Cluster cluster = mixed();
  std::ranges::find(cluster.partitions, "gpu", &Partition::name)->defaults = {.def_mem_per_cpu = 2000,
                                                                              .max_mem_per_cpu = 3000};
  check_range({"-p gpu,gpu-defaults -N1 --gpus=2", memory_per_node, "500..64000"}, cluster);
  check_range({"-p gpu,gpu-defaults -N1 --gpus=2 --mem=1000", memory_per_node, "1000"}, cluster);
}

TEST_CASE("in a partition with no nodes, what depends on the node has no bound") {
  const auto [options, quantity, most] = GENERATE(values<std::tuple<std::string, Quantity, std::int64_t>>({
      {"--exclusive", cpus, kCountless},
      {"--exclusive", gpus, kCountless},
      {"--exclusive", memory, kCountless},
      {"--exclusive --mem=100", memory, 100},
      {"--mem=0", memory_per_node, kCountless},
      {"--mem=0", cpus, 1},
      {"--sockets-per-node=1 --gpus-per-socket=1", gpus, kCountless},
      {"-n4 -c2", cpus, 8},
      {"-n4 --mem=100", memory, 400},
      {"-n4 --gres=gpu:2", gpus, 8},
  }));
  Cluster cluster = mixed();
  cluster.partitions.push_back({.name = "cloud"});
  CAPTURE(options, quantity);
  CHECK(outlook("-p cloud " + options, cluster)[quantity].most == most);
}

TEST_CASE("--overcommit does not always hold a job to one task's CPUs") {
  check_range(GENERATE(values<RangeRow>({
                  {"-O -N1 -n60", cpus, "1"},
                  {"-O -c1 --mincpus=60", cpus, "1..60"},
                  {"-O -N1 -n24 -G1 --cpus-per-gpu=2", cpus, "2"},
                  {"-O -N1 -n24 -G1 --cpus-per-gpu=2 --mincpus=2", cpus, "2..24"},
              })),
              capella());
}

}  // namespace
}  // namespace tollgate::examples
