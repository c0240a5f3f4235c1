#include "sweep/store.hpp"

#include <fmt/format.h>

#include <system_error>

#include "support/input_file.hpp"
#include "support/output_file.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::sweep {

void Store::prepare() const {
  const std::filesystem::path trial = file_of("trial");
  std::error_code error;
  create_directories(trial.parent_path(), error);
  if (error) throw InputError(fmt::format("cannot make the store {}: {}", folder_.string(), error.message()));
  check_writable(trial);
}

std::optional<Outcome> Store::find(const std::string& key) const {
  const std::filesystem::path file = file_of(key);
  std::error_code absent;
  return exists(file, absent) ? parse_outcome(read_binary_file(file, gibibytes(16))) : std::nullopt;
}

void Store::keep(const std::string& key, const Outcome& outcome) const {
  try {
    write_output_file(file_of(key), outcome_text(outcome));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}\nThe points that were finished are kept, and the same command goes on from them.",
                                 error.what()));
  }
}

std::filesystem::path Store::file_of(const std::string& key) const { return folder_ / "points" / (key + ".json"); }

}  // namespace warpsim::sweep
