// The Taskflow runner. It speaks the protocol of the Go package "runner", and has
// one request: "wavefront SIDE", which builds a grid of nodes and runs it.
#include <chrono>
#include <iostream>
#include <taskflow/taskflow.hpp>

int main(int, char** argv) {
  tf::Executor executor(std::stoi(argv[1]));
  std::cout << tf::version() << " (g++ " << __VERSION__ << ")" << std::endl;
  std::string request;
  for (size_t side; std::cin >> request >> side;) {
    // A node on the diagonal counts itself, which shows that the grid ran. The others are empty.
    size_t diagonal = 0;
    auto start = std::chrono::steady_clock::now();
    tf::Taskflow flow;
    std::vector<tf::Task> row(side);
    for (size_t i = 0; i < side; i++) {
      for (size_t j = 0; j < side; j++) {
        tf::Task node = i == j ? flow.emplace([&] { diagonal++; }) : flow.emplace([] {});
        if (i > 0) row[j].precede(node);
        if (j > 0) row[j - 1].precede(node);
        row[j] = node;
      }
    }
    executor.run(flow).wait();
    // The time leaves out freeing the graph, as Go's leaves out collecting it.
    auto took = std::chrono::nanoseconds(std::chrono::steady_clock::now() - start);
    flow.clear();
    std::cout << took.count() << ' ' << diagonal << std::endl;
  }
}
