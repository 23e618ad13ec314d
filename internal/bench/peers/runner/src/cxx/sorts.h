// Sorts of the data that the harness hands over. Define peer_sort(first, last, less) first.
#pragma once
#include <algorithm>
#include <bit>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "reply.h"

struct Input {
  size_t length = 0;
  // Sorts a fresh copy. The answer is 1 if it ends in order, with the same elements.
  std::function<Reply(size_t chunk)> sort;
};

struct Pair {
  uint64_t key, value;
  bool operator<(const Pair& other) const { return key < other.key; }
};

template <class T>
uint64_t fingerprint(const std::vector<T>& xs) {
  uint64_t sum = 0;
  for (const T& x : xs) {
    uint64_t words[2] = {};
    std::memcpy(words, &x, sizeof x);
    sum += std::rotl((words[0] ^ std::rotl(words[1], 32)) * 0x9e3779b97f4a7c15, 29);
  }
  return sum;
}

// The input keeps `owner`, which the elements may point into, alive.
template <class T, class Less = std::less<T>>
Input input_of(std::vector<T> xs, Less less = {}, std::shared_ptr<void> owner = nullptr) {
  size_t n = xs.size();
  return {n, [original = std::move(xs), copy = std::vector<T>(), n, less, owner](size_t chunk) mutable {
            copy = original;
            auto at = [&](size_t i) { return copy.data() + std::min(i, n); };
            Reply reply = timed([&] {
              for (size_t i = 0; i < n; i += chunk) peer_sort(at(i), at(i + chunk), less);
              return 0;
            });
            reply.answer = fingerprint(copy) == fingerprint(original);
            for (size_t i = 0; i < n; i += chunk) reply.answer &= std::is_sorted(at(i), at(i + chunk), less);
            return reply;
          }};
}

template <class T>
std::vector<T> read(const std::string& path) {
  std::vector<T> xs(std::filesystem::file_size(path) / sizeof(T));
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(xs.data()), xs.size() * sizeof(T));
  return xs;
}

// Only an input that has NaNs pays for ordering them.
template <class T>
Input floats(std::vector<T> xs) {
  if (std::ranges::all_of(xs, [](T x) { return x == x; })) return input_of(std::move(xs));
  return input_of(std::move(xs), [](T a, T b) { return a < b || (a != a && b == b); });
}

inline Input strings(const std::string& path) {
  auto bytes = std::make_shared<std::vector<char>>(read<char>(path));
  std::vector<std::string_view> xs;
  for (size_t at = 0; at < bytes->size(); at += 4 + xs.back().size()) {
    uint32_t length;
    std::memcpy(&length, bytes->data() + at, 4);
    xs.emplace_back(bytes->data() + at + 4, length);
  }
  return input_of(std::move(xs), {}, bytes);
}

inline Input load(const std::string& kind, const std::string& path) {
  if (kind == "u8") return input_of(read<uint8_t>(path));
  if (kind == "u16") return input_of(read<uint16_t>(path));
  if (kind == "u32") return input_of(read<uint32_t>(path));
  if (kind == "u64") return input_of(read<uint64_t>(path));
  if (kind == "i8") return input_of(read<int8_t>(path));
  if (kind == "i16") return input_of(read<int16_t>(path));
  if (kind == "i32") return input_of(read<int32_t>(path));
  if (kind == "i64") return input_of(read<int64_t>(path));
  if (kind == "f32") return floats(read<float>(path));
  if (kind == "f64") return floats(read<double>(path));
  if (kind == "pair") return input_of(read<Pair>(path));
  if (kind == "string") return strings(path);
  throw std::invalid_argument("unknown type " + kind);
}

// Answers the requests "load TYPE PATH" and "sort METHOD CHUNK".
inline Reply serve_sort(Input& input, const std::string& request, const std::string& first, const std::string& rest) {
  if (request == "load") {
    input = load(first, rest);
    return {0, input.length};
  }
  if (request == "sort" && first.starts_with("par_sort_unstable")) return input.sort(std::stoull(rest));
  throw std::invalid_argument("this peer cannot do " + request + " " + first);
}
