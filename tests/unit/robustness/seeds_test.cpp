// The fuzz targets on their seeds and on seeded mutations of them.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <random>

#include "core/file.h"
#include "core/text.h"
#include "fuzz/targets.h"

namespace tollgate {
namespace {

std::string unescaped(std::string_view line) {
  std::string text;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] != '\\') {
      text += line[at];
    } else if (line.at(++at) == 'x') {
      text += static_cast<char>(std::stoi(std::string(line.substr(at + 1, 2)), nullptr, 16));
      at += 2;
    } else {
      text += line[at] == 'n' ? '\n' : line[at];
    }
  }
  return text;
}

/// Replaces a short stretch with a stretch of another seed, or with something that parsers get wrong.
std::string mutated(std::string text, const Names& seeds, std::mt19937& random) {
  static const Names kAwkward = {"",     "0",       "-1", "4294967295", "99999999999999999999",
                                 "\xff", "\x1b[2J", "%n", "${",         "\n"};
  const std::string& other = seeds[random() % seeds.size()];
  const std::string piece =
      random() % 2 == 0 ? kAwkward[random() % kAwkward.size()] : other.substr(random() % other.size(), random() % 20);
  return text.replace(random() % (text.size() + 1), random() % 4, piece);
}

}  // namespace

TEST_CASE("no input breaks a parser's promises") {
  for (const fuzz::Target& target : fuzz::targets()) {
    Names seeds = split(*read_file(TOLLGATE_SOURCE_DIR "/tests/fuzz/seeds/" + std::string(target.name) + ".txt"), '\n');
    std::ranges::transform(seeds, seeds.begin(), unescaped);
    std::mt19937 random(3);
    for (std::size_t round = 0; round < 3000; ++round) {
      std::string input = seeds[round % seeds.size()];
      const std::size_t edits = round < seeds.size() ? 0 : 1 + (random() % 3);
      for (std::size_t edit = 0; edit < edits; ++edit) {
        input = mutated(input, seeds, random);
      }
      CAPTURE(target.name, printable(input));
      REQUIRE_NOTHROW(target.run(input));
    }
  }
}

}  // namespace tollgate
