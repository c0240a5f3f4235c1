#include "cudart/program_code.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cudart/errors.hpp"
#include "cudart/fat_binary.hpp"
#include "cudart/workload_saver.hpp"
#include "frontend/sass/architecture.hpp"
#include "frontend/sass/kernel_name.hpp"
#include "support/error.hpp"

namespace warpsim::cudart {
namespace {

std::string read_fat_binary(const AddressSpace& space, Address wrapper) {
  constexpr Address kDataOffset = 8;  // in __fatBinC_Wrapper_t
  Address data = 0;
  space.read(wrapper + kDataOffset, std::as_writable_bytes(std::span(&data, 1)));
  std::string bytes(kFatBinaryHeaderBytes, '\0');
  space.read(data, std::as_writable_bytes(std::span(bytes)));
  bytes.resize(fat_binary_size(bytes));
  space.read(data, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

void grow_stack(Program& program, Bytes more) {
  if (std::ranges::count(program.instructions, "CALL", &Instruction::opcode) > 0) program.local_per_thread += more;
}

}  // namespace

ProgramCode::ProgramCode(const GpuConfig& gpu, OpenDevice& device, AddressSpace& space, WorkloadSaver* saver)
    : gpu_(gpu), device_(device), space_(space), saver_(saver) {}

void ProgramCode::register_function(Address unit, Address host_function, std::string symbol) {
  functions_.try_emplace(host_function, Symbol{unit, std::move(symbol)});
}

void ProgramCode::register_variable(Address unit, Address host_variable, std::string symbol) {
  variables_.try_emplace(host_variable, Symbol{unit, std::move(symbol)});
}

void ProgramCode::register_managed_variable(Address unit, Address host_pointer, std::string symbol) {
  units_[unit].managed_pointers[std::move(symbol)] = host_pointer;
}

void ProgramCode::unregister(Address unit) {
  const auto is_its = [unit](const auto& entry) { return entry.second.unit == unit; };
  std::erase_if(functions_, is_its);
  std::erase_if(variables_, is_its);
  units_.erase(unit);
}

void ProgramCode::load(Address unit) {
  if (units_[unit].loaded) return;
  CodeImage image = choose_image(read_fat_binary(space_, unit), sass::find_architecture(gpu_.architecture).number);
  sass::CubinModule code(std::move(image.bytes), gpu_.architecture);
  auto module = std::make_shared<const Module>(*code.data());
  Loaded loaded{std::move(code), std::move(module)};
  loaded.on_device = &device_.system().gpu(0).load(loaded.module);
  loaded.on_device->resize_heap(heap_);
  units_[unit].loaded = std::move(loaded);
  place_variables(units_[unit]);
}

void ProgramCode::place_variables(Unit& unit) {
  const Module& module = *unit.loaded->module;
  for (const ConstantVariable& variable : module.constants) place_variable(unit, variable.name, variable.size);
  for (const GlobalVariable& variable : module.globals) place_variable(unit, variable.name, variable.size);
}

void ProgramCode::place_variable(Unit& unit, const std::string& name, Bytes size) {
  LoadedModule& module = *unit.loaded->on_device;
  const Address address = unit.loaded->variables[name] = module.address_of(name);
  Region region{address, as_size(size), RegionKind::Variable, name};
  if (const auto pointer = unit.managed_pointers.find(name); pointer != unit.managed_pointers.end()) {
    std::vector<std::byte> initial(as_size(size));
    space_.read(address, initial);
    region.kind = RegionKind::Managed;
    space_.add(region);
    space_.write(address, initial);
    space_.write(pointer->second, std::as_bytes(std::span(&address, 1)));
  } else if (size > Bytes(0)) {
    space_.add(region);
  }
  if (saver_ != nullptr) saver_->add_variable(region, module.module());
}

Function& ProgramCode::function(Address host_function) {
  require(host_function != 0, Error::InvalidDeviceFunction);
  require(functions_.contains(host_function), Error::InvalidResourceHandle);
  const Symbol& symbol = functions_[host_function];
  load(symbol.unit);
  Loaded& loaded = *units_[symbol.unit].loaded;
  require(loaded.code.has_kernel(symbol.name), Error::InvalidDeviceFunction);
  if (!loaded.functions.contains(symbol.name)) loaded.functions.emplace(symbol.name, decode(loaded, symbol.name));
  Function& found = loaded.functions[symbol.name];
  number_if_namesake(found);
  return found;
}

Function ProgramCode::decode(Loaded& loaded, const std::string& symbol) const {
  const auto program = std::make_shared<Program>(loaded.code.decode(symbol));
  program->name = sass::brief_name(symbol);
  grow_stack(*program, extra_stack_);
  loaded.on_device->bind(program);
  loaded.programs.push_back(program);
  return {std::make_shared<Kernel>(Kernel{program->name, loaded.module, program, loaded.code.source()}),
          loaded.code.ptx_version()};
}

std::string ProgramCode::name_of(Address host_function) const {
  const auto found = functions_.find(host_function);
  return found == functions_.end() ? "a function that is no kernel" : sass::brief_name(found->second.name);
}

/// Reports sum kernels by name, so different ones must not share theirs.
void ProgramCode::number_if_namesake(Function& function) {
  const Program& program = *function.kernel->program();
  std::vector<std::string>& symbols = symbols_by_name_[program.name];
  const auto earlier = std::ranges::find(symbols, program.symbol) - symbols.begin();
  if (earlier == std::ssize(symbols)) symbols.push_back(program.symbol);
  if (earlier == 0 || function.kernel->name != program.name) return;
  Kernel numbered = *function.kernel;
  numbered.name += fmt::format(" ({})", earlier + 1);
  function.kernel = std::make_shared<Kernel>(std::move(numbered));
}

const Region& ProgramCode::variable(Address host_variable) {
  // The program names a managed variable by its address, which is the GPU's too.
  const Region* managed = space_.find(host_variable);
  if (managed != nullptr && managed->kind == RegionKind::Managed && managed->address == host_variable) return *managed;
  require(variables_.contains(host_variable), Error::InvalidSymbol);
  const Symbol& symbol = variables_[host_variable];
  load(symbol.unit);
  const std::map<std::string, Address>& placed = units_[symbol.unit].loaded->variables;
  const Region* region = placed.contains(symbol.name) ? space_.find(placed.at(symbol.name)) : nullptr;
  require(region != nullptr, Error::InvalidSymbol);
  return *region;
}

void ProgramCode::set_limits(Bytes stack, Bytes heap) {
  const Bytes extra = std::max(stack - sass::kDriverStack, Bytes(0));
  for (auto& [address, unit] : units_) {
    if (!unit.loaded) continue;
    for (const auto& program : unit.loaded->programs) grow_stack(*program, extra - extra_stack_);
    unit.loaded->on_device->resize_heap(heap);
  }
  extra_stack_ = extra;
  heap_ = heap;
}

void ProgramCode::reset() {
  for (auto& [address, unit] : units_) {
    const bool was_loaded = std::exchange(unit.loaded, std::nullopt).has_value();
    // The program asks for its managed variables only once.
    if (was_loaded && !unit.managed_pointers.empty()) load(address);
  }
}

}  // namespace warpsim::cudart
