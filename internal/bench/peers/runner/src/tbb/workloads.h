// The algorithms of the Go package "workload", fork for fork.
#pragma once
#define OPENSSL_SUPPRESS_DEPRECATED
#include <arpa/inet.h>
#include <openssl/sha.h>
#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>

// Sharing one context spares each fork the making and binding of its own.
inline tbb::task_group_context shared_context;

uint64_t sum_both(auto left, auto right) {
  uint64_t a, b;
  tbb::parallel_invoke([&] { a = left(); }, [&] { b = right(); }, shared_context);
  return a + b;
}

inline uint64_t fib(uint64_t n) {
  if (n < 2) return n;
  return sum_both([=] { return fib(n - 1); }, [=] { return fib(n - 2); });
}

struct Node {
  uint64_t value;
  std::unique_ptr<Node> left, right;
};

inline std::unique_ptr<Node> build_tree(uint64_t first, uint64_t last) {
  if (first > last) return nullptr;
  auto node = std::make_unique<Node>();
  node->value = first + (last - first) / 2;
  node->left = build_tree(first, node->value - 1);
  node->right = build_tree(node->value + 1, last);
  return node;
}

inline uint64_t sum_tree(const Node& node) {
  if (!node.right) return node.value;  // the right subtree is never the smaller
  if (!node.left) return node.value + sum_tree(*node.right);
  return node.value + sum_both([&] { return sum_tree(*node.left); }, [&] { return sum_tree(*node.right); });
}

inline uint64_t place(uint32_t free, uint32_t left, uint32_t right, uint32_t squares) {
  if (uint32_t rest = squares & (squares - 1)) {
    return sum_both([=] { return place(free, left, right, squares ^ rest); },
                    [=] { return place(free, left, right, rest); });
  }
  free ^= squares, left = (left | squares) << 1, right = (right | squares) >> 1;
  uint32_t legal = free & ~(left | right);
  return legal ? place(free, left, right, legal) : free == 0;
}

inline uint64_t nqueens(int n) { return place((1u << n) - 1, 0, 0, (1u << n) - 1); }

inline uint64_t skynet(uint64_t first, uint64_t count, uint64_t leaves) {
  if (count == 1) {
    if (leaves == 1) return first;
    count = 10, leaves /= 10;
  }
  uint64_t half = count / 2;
  return sum_both([=] { return skynet(first, half, leaves); },
                  [=] { return skynet(first + half * leaves, count - half, leaves); });
}

using State = std::array<uint32_t, 5>;

// OpenSSL's SHA-1 uses the CPU's SHA instructions, as Go's does. These calls skip
// the algorithm look-up that its one-call form pays for each hash.
template <size_t words>
State hash(const std::array<uint32_t, words>& prefix, uint32_t index) {
  uint32_t message[words + 1];
  std::memcpy(message, prefix.data(), sizeof prefix);
  message[words] = htonl(index);
  SHA_CTX context;
  State digest;
  SHA1_Init(&context);
  SHA1_Update(&context, message, sizeof message);
  SHA1_Final(reinterpret_cast<unsigned char*>(digest.data()), &context);
  return digest;
}

template <auto children>
struct Search {
  static uint64_t visit(const State& state, int height) {
    uint32_t count = children((ntohl(state[4]) & 0x7fffffff) / 2147483648.0, height);
    return 1 + (count ? siblings(state, height + 1, 0, count) : 0);
  }

  static uint64_t siblings(const State& parent, int height, uint32_t lo, uint32_t hi) {
    if (hi - lo == 1) return visit(hash(parent, lo), height);
    uint32_t mid = (lo + hi) / 2;
    return sum_both([&] { return siblings(parent, height, lo, mid); }, [&] { return siblings(parent, height, mid, hi); });
  }
};

inline uint32_t t1_children(double u, int height) {
  return height < 10 ? std::min(100u, uint32_t(std::log(1 - u) / std::log(1 - 1 / 5.0))) : 0;
}

inline uint32_t t3_children(double u, int height) { return height == 0 ? 2000 : u < 0.124875 ? 8 : 0; }

inline uint64_t uts(const std::string& name) {
  std::array<uint32_t, 4> zeros{};
  if (name == "T1") return Search<t1_children>::visit(hash(zeros, 19), 0);
  if (name == "T3") return Search<t3_children>::visit(hash(zeros, 42), 0);
  throw std::invalid_argument("unknown tree " + name);
}
