#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "cudart/address_space.hpp"
#include "cudart/open_device.hpp"
#include "frontend/sass/cubin_module.hpp"

namespace warpsim::cudart {

class WorkloadSaver;

/// A kernel that can be launched, with what the program has set for it.
struct Function {
  std::shared_ptr<const Kernel> kernel;
  int ptx_version = 0;
  std::optional<Bytes> max_dynamic_shared{};
  int preferred_carve_out = -1;
};

/// The kernels and variables that a program registers. A translation unit's code is compiled and loaded when first
/// used.
class ProgramCode {
 public:
  /// The arguments must outlive this. `saver` may be null.
  ProgramCode(const GpuConfig& gpu, OpenDevice& device, AddressSpace& space, WorkloadSaver* saver);

  // A unit is known by the address of its fat binary's wrapper.
  void register_function(Address unit, Address host_function, std::string symbol);
  void register_variable(Address unit, Address host_variable, std::string symbol);
  /// `host_pointer` is where the program keeps the variable's address.
  void register_managed_variable(Address unit, Address host_pointer, std::string symbol);
  void unregister(Address unit);
  void load(Address unit);

  /// These throw CallFailed for an address that names none, and InputError for code that cannot be simulated.
  Function& function(Address host_function);
  [[nodiscard]] std::string name_of(Address host_function) const;
  const Region& variable(Address host_variable);

  /// cudaLimitStackSize and cudaLimitMallocHeapSize. The GPU must be idle.
  void set_limits(Bytes stack, Bytes heap);
  /// Variables get their initial values again, and functions their defaults.
  void reset();

 private:
  struct Loaded {
    sass::CubinModule code;
    /// A copy of the code's data, so that a reset makes new variables.
    std::shared_ptr<const Module> module;
    LoadedModule* on_device = nullptr;
    std::map<std::string, Function> functions{};
    std::vector<std::shared_ptr<Program>> programs{};
    std::map<std::string, Address> variables{};
  };
  struct Unit {
    std::map<std::string, Address> managed_pointers;
    std::optional<Loaded> loaded;
  };
  struct Symbol {
    Address unit = 0;
    std::string name;
  };

  Function decode(Loaded& loaded, const std::string& symbol) const;
  void number_if_namesake(Function& function);
  void place_variables(Unit& unit);
  void place_variable(Unit& unit, const std::string& name, Bytes size);

  const GpuConfig& gpu_;
  OpenDevice& device_;
  AddressSpace& space_;
  WorkloadSaver* saver_;
  std::map<Address, Unit> units_;
  std::map<Address, Symbol> functions_;
  std::map<std::string, std::vector<std::string>> symbols_by_name_;  ///< in order of first use
  std::map<Address, Symbol> variables_;
  Bytes extra_stack_;
  Bytes heap_ = kDefaultDeviceHeap;
};

}  // namespace warpsim::cudart
