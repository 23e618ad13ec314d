#pragma once
#include <chrono>
#include <cstdint>

struct Reply {
  int64_t nanos = 0;
  uint64_t answer = 0;
};

Reply timed(auto work) {
  auto start = std::chrono::steady_clock::now();
  uint64_t answer = work();
  return {std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count(), answer};
}
