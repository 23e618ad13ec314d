// The runners of ips4o and, with -DVQSORT, of vqsort. They only sort. The Go
// package "runner" describes the protocol.
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <type_traits>

static int workers;

#ifdef VQSORT
#include <hwy/contrib/sort/vqsort.h>

static void print_version() { std::cout << "Highway " << HWY_MAJOR << '.' << HWY_MINOR << '.' << HWY_PATCH; }

// vqsort has no threads, and takes only numbers of 16 bits or more, without NaNs.
template <class T, class Less>
void peer_sort(T* first, T* last, Less) {
  if constexpr (std::is_arithmetic_v<T> && sizeof(T) > 1 && std::is_same_v<Less, std::less<T>>) {
    hwy::VQSort(first, last - first, hwy::SortAscending());
  } else {
    throw std::invalid_argument("vqsort cannot sort this input");
  }
}
#else
#include <ips4o.hpp>

static void print_version() { std::cout << "from Debian, with OpenMP " << _OPENMP; }

template <class T, class Less>
void peer_sort(T* first, T* last, Less less) {
  ips4o::parallel::sort(first, last, less, workers);
}
#endif

#include "sorts.h"

int main(int, char** argv) {
  workers = std::stoi(argv[1]);
  print_version();
  std::cout << " (g++ " << __VERSION__ << ")" << std::endl;
  Input input;
  for (std::string line; std::getline(std::cin, line);) {
    std::string request, first, rest;
    std::istringstream words(line);
    std::getline(words >> request >> first >> std::ws, rest);
    Reply reply = serve_sort(input, request, first, rest);
    std::cout << reply.nanos << ' ' << reply.answer << std::endl;
  }
}
