// The stand-in for libcuda. The calls written out here need no GPU, or need the program's own code.
#include <dlfcn.h>

#include <cstdio>
#include <cstring>

#include "guest/entry.hpp"
#include "guest/error_texts.hpp"

namespace warpsim::guest {
namespace {

constexpr int kInvalidArgument = 1;
constexpr int kNotFound = 500;
constexpr int kDriverVersion = 13000;

struct Signature {
  const char* symbol;
  int since;
};

#define SINCE(symbol, version) {#symbol, version},
constexpr auto kSignatures = std::to_array<Signature>({
#include "guest/driver_versions.inc"
});

int forward(const char* name, const Words& arguments) { return warpsim_call(Api::Driver, name, arguments); }

int give_text(int code, const char** text, const char* ErrorText::* which) {
  if (text == nullptr) return kInvalidArgument;
  const ErrorText found = text_of(code);
  *text = found.driver_name[0] == '\0' ? nullptr : found.*which;
  return *text == nullptr ? kInvalidArgument : 0;
}

void* own_function(const char* symbol, const char* suffix) {
  std::array<char, 96> name{};
  std::snprintf(name.data(), name.size(), "%s%s", symbol, suffix);
  void* const library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void* const function = dlsym(library, name.data());
  dlclose(library);
  return function;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): CUDA's names
extern "C" {

#include "guest/driver_calls.inc"

int cuGetErrorName(int code, const char** name) { return give_text(code, name, &ErrorText::driver_name); }
int cuGetErrorString(int code, const char** text) { return give_text(code, text, &ErrorText::description); }

int cuDriverGetVersion(int* version) {
  if (version == nullptr) return kInvalidArgument;
  *version = kDriverVersion;
  return 0;
}

int cuGetProcAddress_v2(const char* name, void** function, int version, Word flags, int* status) {
  enum Status : std::uint8_t { Found, NoSuchSymbol, VersionTooOld };
  constexpr Word kPerThreadStream = 2;
  if (name == nullptr || function == nullptr || version > kDriverVersion || flags > kPerThreadStream) {
    return kInvalidArgument;
  }
  *function = nullptr;
  Status outcome = NoSuchSymbol;
  const std::size_t length = std::strlen(name);
  // A name's signatures stand in the order of their coming.
  for (const auto& [symbol, since] : kSignatures) {
    const bool is_named = std::strncmp(symbol, name, length) == 0 &&
                          (symbol[length] == '\0' || std::strncmp(symbol + length, "_v", 2) == 0);
    if (!is_named || std::strchr(name, '_') != nullptr) continue;
    if (outcome == NoSuchSymbol) outcome = VersionTooOld;
    if (since > version) break;
    outcome = Found;
    *function = own_function(symbol, "");
    for (const char* suffix : {"_ptsz", "_ptds"}) {
      if (void* const variant = flags == kPerThreadStream ? own_function(symbol, suffix) : nullptr) *function = variant;
    }
  }
  if (status != nullptr) *status = outcome;
  return 0;
}

int cuGetProcAddress(const char* name, void** function, int version, Word flags) {
  const int error = cuGetProcAddress_v2(name, function, version, flags, nullptr);
  return error == 0 && *function == nullptr ? kNotFound : error;
}

/// These tables are private to NVIDIA. warpsim is told who wants one, so that it can say what to do.
int cuGetExportTable(void** table) {
  if (table != nullptr) *table = nullptr;
  Dl_info caller{};
  dladdr(__builtin_return_address(0), &caller);
  return forward("cuGetExportTable", {word_of(caller.dli_fname)});
}

int cuOccupancyMaxPotentialBlockSizeWithFlags(int* grid, int* block, Word function, std::size_t (*shared_for)(int),
                                              Word shared, int limit, unsigned /*flags*/) {
  // What each size of block needs, by its warps, since warpsim cannot ask.
  constexpr int kWarp = 32;
  std::array<Word, 1024 / kWarp + 1> needs{};
  for (std::size_t warps = 1; warps < needs.size(); ++warps) {
    const int threads = static_cast<int>(warps) * kWarp;
    needs[warps] = shared_for == nullptr ? shared : shared_for(limit > 0 && limit < threads ? limit : threads);
  }
  return forward("cuOccupancyMaxPotentialBlockSize",
                 {word_of(grid), word_of(block), function, word_of(needs.data()), static_cast<Word>(limit)});
}

int cuOccupancyMaxPotentialBlockSize(int* grid, int* block, Word function, std::size_t (*shared_for)(int), Word shared,
                                     int limit) {
  return cuOccupancyMaxPotentialBlockSizeWithFlags(grid, block, function, shared_for, shared, limit, 0);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace warpsim::guest
