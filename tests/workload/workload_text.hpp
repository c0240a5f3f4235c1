#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "config/load_config.hpp"
#include "warpsim/errors.hpp"
#include "workload/workload.hpp"

namespace warpsim {

inline const GpuConfig& test_gpu() {
  static const GpuConfig config = load_config({"a100"}, builtin_policies());
  return config;
}

inline Workload workload_of(const std::string& json, const std::vector<std::string>& overrides = {},
                            const std::filesystem::path& folder = {}) {
  return {parse_workload(json, "test.json", folder), test_gpu(), overrides};
}

inline std::string with_buffers(const std::string& buffers, const std::string& steps = "") {
  return R"({"buffers": {)" + buffers + R"(}, "steps": [)" + steps + "]}";
}

inline std::vector<Step> steps_of(Workload workload) {
  std::vector<Step> steps;
  workload.for_each_step([&](Step step) {
    steps.push_back(std::move(step));
    return true;
  });
  return steps;
}

/// The message of the InputError that loading throws.
inline std::string refusal_of(const std::string& json, const std::vector<std::string>& overrides = {},
                              const std::filesystem::path& folder = {}) {
  try {
    workload_of(json, overrides, folder);
  } catch (const InputError& error) {
    return error.what();
  }
  return "(accepted)";
}

}  // namespace warpsim
