#include "frontend/sass/cubin.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "frontend/sass/kernel_name.hpp"
#include "frontend/sass/scanner.hpp"
#include "support/dim3.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::sass {
namespace {

/// The codes of the records in .nv.info sections. nvdisasm prints each with its EIATTR_ name.
enum class InfoCode : std::uint8_t {
  MaxThreads = 0x05,
  ParameterBank = 0x0a,
  RequiredThreads = 0x10,
  FrameSize = 0x11,
  MinStackSize = 0x12,
  Parameter = 0x17,
  RegisterCount = 0x2f,
  BlocksPerCluster = 0x3d,
  ExplicitCluster = 0x3e,
  MaxClusterRank = 0x3f,
  LargeParameter = 0x45,
};

struct InfoRecord {
  InfoCode code;
  std::string_view value;
};

/// A record is a format byte, a code, and 16 bits that hold a small value or the length of the value that follows.
std::vector<InfoRecord> read_info(const ElfFile::Section* section) {
  constexpr std::uint8_t kValueFollows = 4;
  std::vector<InfoRecord> records;
  const std::string_view bytes = section == nullptr ? "" : section->bytes;
  for (std::size_t offset = 0; offset < bytes.size();) {
    const bool follows = read_at<std::uint8_t>(bytes, offset) == kValueFollows;
    const std::size_t length = follows ? read_at<std::uint16_t>(bytes, offset + 2) : 0;
    records.push_back({read_at<InfoCode>(bytes, offset + 1), slice(bytes, offset + 4, length)});
    offset += 4 + length;
  }
  return records;
}

/// A figure that the module's own .nv.info section gives for a function.
std::optional<std::uint32_t> function_figure(const ElfFile& elf, InfoCode code, std::size_t symbol) {
  for (const InfoRecord& record : read_info(elf.find_section(".nv.info"))) {
    if (record.code == code && read_at<std::uint32_t>(record.value, 0) == symbol) {
      return read_at<std::uint32_t>(record.value, 4);
    }
  }
  return std::nullopt;
}

Dim3 read_block_size(std::string_view value) {
  const auto size = [&](std::size_t axis) { return std::min(read_at<std::uint32_t>(value, 4 * axis), 1024U); };
  return {size(0), size(1), size(2)};
}

void apply_kernel_info(const InfoRecord& record, ListedKernel& kernel) {
  Program& program = kernel.program;
  const std::string_view value = record.value;
  switch (record.code) {
    case InfoCode::Parameter:
      program.parameters.push_back({read_at<std::uint16_t>(value, 6), read_at<std::uint32_t>(value, 8) >> 18});
      break;
    case InfoCode::LargeParameter:
      program.parameters.push_back({read_at<std::uint16_t>(value, 6), read_at<std::uint16_t>(value, 8)});
      break;
    case InfoCode::ParameterBank:
      program.parameter_base = read_at<std::uint16_t>(value, 4);
      break;
    case InfoCode::MaxThreads:
      program.max_block_threads = static_cast<int>(std::min<std::int64_t>(read_block_size(value).volume(), 1024));
      break;
    case InfoCode::RequiredThreads:
      program.required_block = read_block_size(value);
      break;
    case InfoCode::BlocksPerCluster:
      program.cluster.size = read_block_size(value);
      break;
    case InfoCode::ExplicitCluster:
      program.cluster.is_needed = true;
      break;
    case InfoCode::MaxClusterRank:
      program.cluster.max_blocks = static_cast<int>(std::min(read_at<std::uint32_t>(value, 0), 1024U));
      break;
    default:  // the rest concern the driver and the debugger
      break;
  }
}

std::vector<std::byte> to_bytes(std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

/// The number of the bank in a section ".nv.constantN", or ".nv.constantN.KERNEL" for a kernel's own.
/// Bank 0 is left out: the launcher fills it.
std::optional<int> bank_in(const ElfFile::Section& section, std::string_view kernel = {}) {
  Scanner name(section.name);
  if (!name.skip(".nv.constant")) return std::nullopt;
  const std::uint64_t bank = parse_unsigned(name.until(".")).value_or(0);
  if (bank == 0 || name.rest() != kernel) return std::nullopt;
  if (bank >= kConstantBanks || section.bytes.size() > kConstantBankBytes) {
    throw InputError(fmt::format("section {} is not a constant bank that a GPU has", section.name));
  }
  return static_cast<int>(bank);
}

std::map<int, std::vector<std::byte>> read_banks(const ElfFile& elf, std::string_view kernel = {}) {
  std::map<int, std::vector<std::byte>> banks;
  for (const ElfFile::Section& section : elf.sections) {
    if (const auto bank = bank_in(section, kernel)) banks[*bank] = to_bytes(section.bytes);
  }
  return banks;
}

/// Gathers a module's variables, and the words among them that hold addresses.
class DataReader {
 public:
  DataReader(const ElfFile& elf, const CodeLayout& layout) : elf_(elf), layout_(layout) {}

  Module read() {
    data_.constant_banks = read_banks(elf_);
    for (const ElfFile::Symbol& symbol : elf_.symbols) add_variable(symbol);
    for (const ElfFile::Relocation& relocation : elf_.relocations) add_relocation(relocation);
    return std::move(data_);
  }

 private:
  static bool holds_globals(const ElfFile::Section& section) { return section.name.starts_with(".nv.global"); }

  void add_variable(const ElfFile::Symbol& symbol) {
    // Files linked together may each have a private variable of the same name.
    std::string name(symbol.name);
    if (ELF64_ST_TYPE(symbol.entry.st_info) == STT_OBJECT && !taken_.insert(name).second) {
      name += fmt::format("${}", names_.size());
    }
    names_.push_back(name);
    if (ELF64_ST_TYPE(symbol.entry.st_info) != STT_OBJECT) return;

    const ElfFile::Section& section = elf_.sections[symbol.entry.st_shndx];
    const auto contents = [&] { return slice(section.bytes, symbol.entry.st_value, symbol.entry.st_size); };
    const Bytes size(static_cast<std::int64_t>(symbol.entry.st_size));
    if (const auto bank = bank_in(section)) {
      const auto offset = static_cast<std::uint32_t>(contents().data() - section.bytes.data());
      data_.constants.push_back({name, *bank, offset, size});
    } else if (holds_globals(section)) {
      const std::string_view initial = section.bytes.empty() ? "" : contents();
      initial_bytes_ += initial.size();
      if (initial_bytes_ > kMaxFileBytes) throw InputError("the cubin's variables overlap");
      data_.globals.push_back({name, size, to_bytes(initial)});
      global_starts_[{symbol.entry.st_shndx, symbol.entry.st_value}] = name;
    }
  }

  void add_relocation(const ElfFile::Relocation& relocation) {
    constexpr std::uint32_t kAddress64 = 2;
    constexpr std::uint32_t kGenericAddress64 = 4;
    const ElfFile::Section& section = elf_.sections[relocation.section];
    const auto bank = bank_in(section);
    if (!bank && !holds_globals(section)) return;
    if (relocation.type != kAddress64 && relocation.type != kGenericAddress64) {
      if (std::ranges::any_of(elf_.symbols,
                              [](const ElfFile::Symbol& one) { return one.name.starts_with("__cudaCDP"); })) {
        throw InputError(
            "its kernels call the CUDA runtime, and dynamic parallelism is not supported; launch from the host");
      }
      throw InputError(fmt::format("section {} has a relocation of unknown type {}", section.name, relocation.type));
    }
    Relocation word{.symbol = names_[relocation.symbol]};
    const auto in_place = read_at<std::int64_t>(section.bytes, relocation.offset);
    word.addend = relocation.addend != 0 ? relocation.addend : in_place;
    word.offset = static_cast<std::uint32_t>(relocation.offset);
    if (bank) {
      word.bank = *bank;
    } else {
      auto holder = global_starts_.upper_bound({relocation.section, relocation.offset});
      if (holder == global_starts_.begin()) throw InputError("the cubin has an address outside its variables");
      --holder;
      word.variable = holder->second;
      word.offset -= static_cast<std::uint32_t>(holder->first.second);
    }
    const ElfFile::Symbol& target = elf_.symbols[relocation.symbol];
    if (is_function(target)) {
      store_address(word, layout_.address_of(target) + static_cast<std::uint64_t>(word.addend));
    } else {
      data_.relocations.push_back(std::move(word));
    }
  }

  void store_address(const Relocation& word, std::uint64_t address) {
    const auto variable = std::ranges::find(data_.globals, word.variable, &GlobalVariable::name);
    std::vector<std::byte>& bytes =
        variable == data_.globals.end() ? data_.constant_banks[word.bank] : variable->initial;
    if (word.offset + sizeof address > bytes.size()) throw InputError("the cubin has an address outside its variables");
    std::memcpy(&bytes[word.offset], &address, sizeof address);
  }

  const ElfFile& elf_;
  const CodeLayout& layout_;
  Module data_;
  std::vector<std::string> names_;  ///< by symbol index
  std::set<std::string> taken_;
  std::map<std::pair<std::size_t, std::uint64_t>, std::string> global_starts_;  ///< by section and offset
  std::uint64_t initial_bytes_ = 0;
};

/// CUDA 13 moved the architecture within e_flags, and the virtual architecture out of it.
bool has_cuda_13_flags(const Elf64_Ehdr& header) { return header.e_ident[EI_ABIVERSION] >= 8; }

const Architecture& architecture_of(const Elf64_Ehdr& header) {
  const int shift = has_cuda_13_flags(header) ? 8 : 0;
  return find_architecture(fmt::format("sm_{}", (header.e_flags >> shift) & 0xff));
}

}  // namespace

Cubin::Cubin(std::string_view bytes)
    : bytes_(bytes), elf_(bytes), layout_(elf_), architecture_(&architecture_of(elf_.header)) {
  if (elf_.header.e_type != ET_EXEC) {
    throw InputError("this is relocatable device code; build it without -rdc, or link it with nvlink");
  }
}

int Cubin::ptx_version() const {
  if (!has_cuda_13_flags(elf_.header)) return static_cast<int>((elf_.header.e_flags >> 16) & 0xff);
  constexpr std::size_t kVirtualArchitectureOffset = 26;
  const ElfFile::Section* note = elf_.find_section(".note.nv.cuinfo");
  return note == nullptr ? architecture_->number : read_at<std::uint16_t>(note->bytes, kVirtualArchitectureOffset);
}

std::vector<std::string> Cubin::kernels() const {
  std::vector<std::string> names;
  for (const ElfFile::Symbol& symbol : elf_.symbols) {
    if (is_kernel(symbol)) names.emplace_back(symbol.name);
  }
  std::ranges::sort(names);
  return names;
}

std::size_t Cubin::symbol_index(std::string_view kernel) const {
  const auto found = std::ranges::find_if(
      elf_.symbols, [&](const auto& symbol) { return is_kernel(symbol) && symbol.name == kernel; });
  if (found == elf_.symbols.end()) throw InputError(fmt::format("there is no kernel '{}'", kernel));
  return static_cast<std::size_t>(found - elf_.symbols.begin());
}

std::set<std::size_t> Cubin::code_of(const std::vector<std::string>& kernels) const {
  std::vector<std::size_t> symbols(kernels.size());
  std::ranges::transform(kernels, symbols.begin(), [this](const std::string& kernel) { return symbol_index(kernel); });
  return layout_.reached_from(elf_, std::move(symbols));
}

std::map<std::uint64_t, std::string_view> Cubin::shared_functions() const {
  std::map<std::uint64_t, std::string_view> names;
  for (const auto& [section, function] : layout_.shared_functions()) {
    names[function.address] = elf_.symbols[function.symbol].name;
  }
  return names;
}

bool Cubin::has_source_lines() const {
  // PTX with no .loc gives a DWARF line table that ends with its header, whose length stands at byte 6.
  const ElfFile::Section* table = elf_.find_section(".debug_line");
  return table != nullptr && table->bytes.size() > std::size_t{10} + read_at<std::uint32_t>(table->bytes, 6);
}

ListedKernel Cubin::describe(std::string_view kernel) const {
  const std::size_t symbol = symbol_index(kernel);
  ListedKernel described;
  Program& program = described.program;
  program.symbol = kernel;
  program.name = plain_name(program.symbol);
  program.origin = ProgramOrigin::Sass;
  program.architecture = architecture_->name;
  program.shared_base = architecture_->shared_base;
  for (const InfoRecord& record : read_info(elf_.find_section(".nv.info." + program.symbol))) {
    apply_kernel_info(record, described);
  }
  std::ranges::sort(program.parameters, {}, &KernelParameter::offset);

  const std::uint32_t in_header = elf_.sections[elf_.symbols[symbol].entry.st_shndx].header.sh_info >> 24;
  program.registers = static_cast<int>(function_figure(elf_, InfoCode::RegisterCount, symbol).value_or(in_header));

  constexpr std::uint32_t kUnknown = 0xffffffff;  // recursion
  const std::uint32_t stack = function_figure(elf_, InfoCode::MinStackSize, symbol).value_or(kUnknown);
  program.local_per_thread =
      Bytes(stack != kUnknown ? stack : function_figure(elf_, InfoCode::FrameSize, symbol).value_or(0));

  if (const auto* shared = elf_.find_section(".nv.shared." + program.symbol)) {
    const Bytes size(static_cast<std::uint32_t>(shared->header.sh_size));
    program.static_shared = std::max(size - architecture_->shared_base, Bytes(0));
  }
  program.constant_banks = read_banks(elf_, kernel);
  return described;
}

Module Cubin::data() const { return DataReader(elf_, layout_).read(); }

}  // namespace warpsim::sass
