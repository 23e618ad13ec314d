// The oneTBB runner. The Go package "runner" describes the protocol.
#include <tbb/global_control.h>
#include <tbb/parallel_sort.h>
#include <tbb/task_arena.h>
#include <tbb/version.h>

#include <iostream>
#include <sstream>

void peer_sort(auto* first, auto* last, auto less) { tbb::parallel_sort(first, last, less); }

#include "sorts.h"
#include "workloads.h"

static void serve() {
  std::cout << TBB_runtime_version() << " (g++ " << __VERSION__ << ")" << std::endl;
  Input input;
  std::unique_ptr<Node> tree;
  uint64_t tree_size = 0;
  for (std::string line; std::getline(std::cin, line);) {
    std::string request, first, rest;
    std::istringstream words(line);
    std::getline(words >> request >> first >> std::ws, rest);
    Reply reply;
    if (request == "fib") {
      reply = timed([&] { return fib(std::stoull(first)); });
    } else if (request == "nqueens") {
      reply = timed([&] { return nqueens(std::stoi(first)); });
    } else if (request == "skynet") {
      reply = timed([&] { return skynet(0, 1, std::stoull(first)); });
    } else if (request == "uts") {
      reply = timed([&] { return uts(first); });
    } else if (request == "tree") {
      if (tree_size != std::stoull(first)) tree = build_tree(1, tree_size = std::stoull(first));
      reply = timed([&] {
        uint64_t sum = 0;
        for (int repeats = std::stoi(rest); repeats > 0; repeats--) sum += sum_tree(*tree);
        return sum;
      });
    } else {
      reply = serve_sort(input, request, first, rest);
    }
    std::cout << reply.nanos << ' ' << reply.answer << std::endl;
  }
}

int main(int, char** argv) {
  int workers = std::stoi(argv[1]);
  tbb::global_control threads(tbb::global_control::max_allowed_parallelism, workers);
  tbb::global_control stacks(tbb::global_control::thread_stack_size, 256 << 20);
  tbb::task_arena(workers).execute(serve);
}
