#pragma once

#include <string>
#include <vector>

#include "config/gpu_config.hpp"
#include "validate/recording.hpp"

namespace warpsim {

/// A config for a card with no preset: the preset of its architecture, and how the card differs from that.
class Calibration {
 public:
  struct Change {
    std::string key;
    std::string before;
    std::string after;
    std::string basis;  ///< "driver", or the microbenchmark that gave it
    Provenance provenance = Provenance::Assumed;
  };

  /// Takes what the driver says of the card. `base` is a preset; empty for that of the card's architecture.
  /// `policies` must outlive this. Throws InputError.
  Calibration(CardDescription card, std::string base, const PolicyRegistry& policies);

  /// The workloads' files that `fit` needs a recording of, with cold caches.
  static std::vector<std::string> microbenchmarks();
  /// Sets clocks and the host's copy rates as measured, and then each latency so that the simulated microbenchmark
  /// takes as long as the real one.
  void fit(const Recording& recording);

  [[nodiscard]] GpuConfig config() const;
  [[nodiscard]] const std::string& base() const { return base_; }
  [[nodiscard]] const std::vector<Change>& changes() const { return changes_; }
  /// The config's file.
  [[nodiscard]] std::string json(const std::string& name) const;

 private:
  template <class T>
  void set(const std::string& key, const T& before, const T& after, const std::string& basis, Provenance provenance);
  template <class Q>
  void fit_latency(const Recording& recording, const std::string& benchmark, const std::string& key, Q before, Q unit);
  void take_figures();
  void fit_clocks(const Recording& recording);
  void fit_copies(const Recording& recording);

  CardDescription card_;
  std::string base_;
  const PolicyRegistry& policies_;
  GpuConfig preset_;
  std::vector<Change> changes_;
};

}  // namespace warpsim
