#include "sweep/scaling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "support/quantity_text.hpp"
#include "sweep/amount.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::sweep {
namespace {

std::string scaled_text(const std::string& text, double factor, bool whole) {
  Amount amount = *parse_amount(text);
  amount.value *= factor;
  if (std::abs(amount.value) >= Bytes::never().real()) throw InputError("the factor is too large");
  if (whole) amount.value = std::round(amount.value);
  return amount_text(amount);
}

template <class Names>
std::vector<std::string> keys_below(std::string_view group, const Names& names) {
  std::vector<std::string> keys;
  keys.reserve(std::ranges::distance(names));
  for (const std::string_view name : names) keys.push_back(fmt::format("{}.{}", group, name));
  return keys;
}

/// A flat memory has no caches or crossbar, and its one latency means nothing elsewhere.
bool is_in_use(std::string_view key, const GpuConfig& gpu) {
  if (key == "memory.flat_latency") return gpu.memory.flat;
  return !gpu.memory.flat || !(key.starts_with("memory.l2.") || key.starts_with("memory.crossbar.") ||
                               key.starts_with("sm.l1.") || key == "memory.dram.latency");
}

}  // namespace

std::string scaled_value(const Setting& setting, double factor) {
  using Type = Setting::Type;
  if (setting.type == Type::QuantityList) {
    auto items = std::get<std::vector<std::string>>(setting.get());
    for (std::string& item : items) item = scaled_text(item, factor, true);
    return fmt::format("{}", fmt::join(items, ", "));
  }
  if (setting.type != Type::Integer && setting.type != Type::Real && setting.type != Type::Quantity) {
    throw InputError(fmt::format("{} is not a number, so it has no multiples", setting.key));
  }
  return scaled_text(value_text(setting.get()), factor, setting.type != Type::Real);
}

std::vector<Resource> main_resources() {
  using Names = std::vector<std::string_view>;
  return {
      {"sms", "twice the SMs", {"sm.count", "memory.crossbar.clusters"}},
      {"sm_clock", "twice the SM clock", {"sm.clock", "sm.tensor_clock"}},
      {"schedulers", "twice the warp schedulers", {"sm.schedulers"}},
      {"warp_slots", "twice the resident warps", {"sm.max_warps", "sm.max_blocks"}},
      {"registers", "twice the registers", {"sm.register_file.registers"}},
      {"shared_memory", "twice the shared memory", {"sm.shared_memory.carve_outs"}},
      {"shared_bandwidth", "twice the L1 and shared bandwidth",
       keys_below("sm", Names{"shared_memory.bytes_per_cycle", "shared_memory.banks", "l1.bytes_per_cycle",
                              "l1.fill_bytes_per_cycle", "l1.tag_banks", "load_store.lanes"})},
      {"fp32", "twice the fp32 and fp16 lanes", keys_below("sm.arithmetic", Names{"fp32.lanes", "fp16.lanes"})},
      {"fp64", "twice the fp64 lanes", {"sm.arithmetic.fp64.lanes"}},
      {"integer", "twice the integer lanes",
       keys_below("sm.arithmetic", Names{"integer.lanes", "integer_multiply.lanes"})},
      {"special", "twice the special-function lanes",
       keys_below("sm.arithmetic", Names{"special.lanes", "convert.lanes"})},
      {"tensor", "twice the tensor rate", keys_below("sm.tensor.flops_per_cycle", kTensorFormatNames)},
      {"l1_size", "twice the L1", {"sm.l1.size"}},
      {"l2_size", "twice the L2", {"memory.l2.size"}},
      {"l2_bandwidth", "twice the L2 and crossbar bandwidth",
       keys_below("memory",
                  Names{"l2.slices", "crossbar.sm_request_bytes_per_cycle", "crossbar.sm_reply_bytes_per_cycle",
                        "crossbar.cluster_request_bytes_per_cycle", "crossbar.cluster_reply_bytes_per_cycle"})},
      {"dram_bandwidth", "twice the DRAM channels", keys_below("memory.dram", Names{"bus_bits", "channels"})},
      {"memory_latency", "half the memory latency",
       keys_below("memory",
                  Names{"flat_latency", "crossbar.latency", "l2.latency", "l2.fabric_latency", "dram.latency"}),
       0.5},
      {"pcie", "twice the PCIe bandwidth",
       keys_below("system",
                  Names{"pcie.bandwidth", "host.pinned_to_device", "host.pinned_to_host", "host.burst_to_host"})},
      {"nvlink", "twice the NVLink bandwidth", {"system.nvlink.bandwidth"}},
  };
}

std::vector<std::string> doubling_of(const Resource& resource, GpuConfig gpu, const PolicyRegistry& policies) {
  const Setting root = setting_tree(gpu, policies);
  std::vector<std::string> changes;
  for (const std::string& key : resource.keys) {
    const Setting& setting = *root.find(key);
    const std::string value = scaled_value(setting, resource.factor);
    if (is_in_use(key, gpu) && value != scaled_value(setting, 1)) changes.push_back(fmt::format("{}={}", key, value));
  }
  // Where shared memory comes out of the L1, the L1 grows by as much.
  const SmConfig& sm = gpu.sm;
  if (resource.name == "shared_memory" && sm.l1.includes_shared_memory && sm.l1.size > Bytes(0)) {
    changes.push_back("sm.l1.size=" + exact_text(sm.l1.size + sm.shared_memory.carve_outs.back()));
  }
  return changes;
}

}  // namespace warpsim::sweep
