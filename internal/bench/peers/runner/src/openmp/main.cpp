// The OpenMP runner. It speaks the protocol of the Go package "runner", and has two
// requests: "for ITEMS ROUNDS REPEATS" stores a value for each item, and "fold" with
// the same arguments sums the values. Both answer with the last loop's sum.
#include <omp.h>

#include <iostream>
#include <numeric>
#include <string>
#include <vector>

#include "reply.h"

// The same chain of multiplications as the Go side's stir.
static uint64_t stir(uint64_t x, int rounds) {
  for (int i = 0; i < rounds; i++) {
    x = x * 6364136223846793005 + 1442695040888963407;
    asm volatile("" : "+r"(x));  // the work stands for any body, so it must not be folded away
  }
  return x >> 32;
}

static uint64_t fill(std::vector<uint64_t>& out, int rounds, int repeats) {
  for (int r = 0; r < repeats; r++) {
#pragma omp parallel for
    for (size_t i = 0; i < out.size(); i++) out[i] = stir(i, rounds);
  }
  return std::reduce(out.begin(), out.end());
}

static uint64_t fold(size_t items, int rounds, int repeats) {
  uint64_t sum = 0;
  for (int r = 0; r < repeats; r++) {
    sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (size_t i = 0; i < items; i++) sum += stir(i, rounds);
  }
  return sum;
}

int main(int, char** argv) {
  std::cout << "libgomp (g++ " << __VERSION__ << ")" << std::endl;
  std::string request;
  size_t items;
  for (int rounds, repeats; std::cin >> request >> items >> rounds >> repeats;) {
    omp_set_num_threads(std::stoi(argv[1]));
    std::vector<uint64_t> out(items);
    fill(out, 0, 100);  // starts the threads before the clock
    Reply reply = timed([&] { return request == "for" ? fill(out, rounds, repeats) : fold(items, rounds, repeats); });
    // Idle threads would spin for milliseconds, on a core that the next contestant needs.
    omp_pause_resource_all(omp_pause_soft);
    std::cout << reply.nanos << ' ' << reply.answer << std::endl;
  }
}
