#include "guest/shared_clock.hpp"

#include "common/catch.hpp"

namespace warpsim {
namespace {

TEST_CASE("A program's clock stands while anyone holds it, but for simulated time") {
  guest::SharedClock clock;
  CHECK(clock.at(100) == 100);
  clock.hold(100);
  clock.hold(150);
  clock.advance_to(130);
  clock.advance_to(120);
  clock.release(5000);
  CHECK(clock.at(7000) == 130);
  clock.release(9000);
  CHECK(clock.at(9010) == 140);
}

TEST_CASE("Simulated time may take the clock past the real one") {
  guest::SharedClock clock;
  clock.hold(10);
  clock.advance_to(1'000'000);
  clock.free(20);
  CHECK(!clock.is_held());
  CHECK(clock.at(25) == 1'000'005);
}

TEST_CASE("The clock is never put back behind what the program has read") {
  guest::SharedClock clock;
  CHECK(clock.show(300) == 300);
  clock.hold(500);
  clock.rewind_to(100);
  CHECK(clock.show(900) == 300);
}

}  // namespace
}  // namespace warpsim
