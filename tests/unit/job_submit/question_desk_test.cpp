#include <catch2/catch_test_macros.hpp>

#include "job_submit/questions/desk.h"

namespace tollgate {
namespace {

using namespace std::chrono_literals;

struct Desk {
  std::optional<std::string> ask(std::uint32_t uid, const std::string& ticket, std::size_t piece = 0) {
    return desk.ask(uid, ticket, piece, now, [&] { return QuestionDesk::Work{{.asker = {uid}}, "", ticket}; });
  }

  /// The ticket of the next question, which is answered with that.
  std::string serve(std::chrono::microseconds cpu_time = {}) {
    const auto work = desk.take_next(now);
    if (work) {
      desk.answer(work, {work->script}, cpu_time);
    }
    return work ? work->script : "none";
  }

  QuestionDesk desk;
  Instant now = instant_of(1'800'000'000);
};

TEST_CASE_METHOD(Desk, "an answer goes to its asker alone, piece by piece, and is then gone") {
  CHECK_FALSE(ask(1, "a"));
  desk.answer(desk.take_next(now), {"first", "last"}, {});
  CHECK_FALSE(ask(2, "a"));
  CHECK(ask(1, "a", 0) == "first");
  CHECK(ask(1, "a", 1) == "last");
  CHECK_THROWS_AS(ask(1, "a", 1), Failure);
}

TEST_CASE_METHOD(Desk, "one user's flood runs one at a time, and another's question passes it") {
  for (int count = 0; count < 1000; ++count) {
    ask(1, std::to_string(count));
  }
  ask(2, "other");
  const auto flooding = desk.take_next(now);
  CHECK(flooding->script == "0");
  CHECK(serve() == "other");
  CHECK(serve() == "none");
  CHECK(ask(2, "other") == "other");
}

TEST_CASE_METHOD(Desk, "a user who has had their time waits until it has grown back") {
  ask(1, "dear");
  ask(1, "next");
  CHECK(serve(20'500ms) == "dear");
  now += 5s;
  CHECK(serve() == "none");
  now += 1s;
  CHECK(serve() == "next");

  CHECK(desk.admits(1, now));
  desk.note_hook_time(1, 1050ms);
  CHECK_FALSE(desk.admits(1, now + 1s));
  CHECK(desk.admits(2, now + 1s));
  CHECK(desk.admits(1, now + 2s));
}

TEST_CASE_METHOD(Desk, "a question that nobody comes back for is dropped") {
  ask(1, "left");
  now += QuestionDesk::kAbandonedAfter + 1s;
  CHECK(serve() == "none");
}

}  // namespace
}  // namespace tollgate
