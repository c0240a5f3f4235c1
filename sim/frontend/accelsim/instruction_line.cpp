#include "frontend/accelsim/instruction_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <limits>

#include "support/suggest.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::accelsim {
namespace {

constexpr std::uint64_t kAnyNumber = std::numeric_limits<std::uint64_t>::max();
/// No processor has wider virtual addresses, and the timing model may mark lines with the bits above.
constexpr DeviceAddress kLastAddress = (DeviceAddress{1} << 57) - 1;
constexpr std::uint64_t kMostRegistersListed = 16;
constexpr std::size_t kLongestMnemonic = 100;

/// The words of a line. This is the hot loop of reading, so it looks at each character once.
class LineFields {
 public:
  explicit LineFields(std::string_view line) : next_(line.data()), end_(line.data() + line.size()) {}

  [[nodiscard]] bool done() const { return next_ == end_; }
  [[nodiscard]] bool at_number() const { return !done() && (*next_ == '-' || (*next_ >= '0' && *next_ <= '9')); }
  [[nodiscard]] const char* position() const { return next_; }

  std::string_view word(std::string_view what) {
    if (done()) throw InputError(fmt::format("the line ends where {} should be", what));
    const char* const first = next_;
    while (next_ != end_ && *next_ != ' ' && *next_ != '\t') ++next_;
    const std::string_view found(first, static_cast<std::size_t>(next_ - first));
    while (next_ != end_ && (*next_ == ' ' || *next_ == '\t')) ++next_;
    return found;
  }

  std::uint64_t decimal(std::string_view what, std::uint64_t highest) { return number(word(what), what, 10, highest); }

  std::uint64_t hexadecimal(std::string_view what, std::uint64_t highest) {
    return number(word(what), what, 16, highest);
  }

  /// A negative number comes back in two's complement.
  std::uint64_t signed_decimal(std::string_view what) {
    const std::string_view text = word(what);
    return text[0] == '-' ? 0 - number(text, what, 10, kAnyNumber, 1) : number(text, what, 10, kAnyNumber);
  }

  [[nodiscard]] int count() const {
    int words = 0;
    for (LineFields rest = *this; !rest.done(); rest.word({})) ++words;
    return words;
  }

  [[noreturn]] static void refuse(std::string_view text, std::string_view what) {
    throw InputError(fmt::format("expected {}, not {}", what, in_quotes(text)));
  }

 private:
  static std::uint64_t number(std::string_view text, std::string_view what, int base, std::uint64_t highest,
                              std::size_t skipped = 0) {
    if (base == 16 && text.starts_with("0x")) skipped = 2;
    std::uint64_t value = 0;
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data() + skipped, end, value, base);
    if (error != std::errc() || stop != end || value > highest) refuse(text, what);
    return value;
  }

  const char* next_;
  const char* end_;
};

struct TracedFile {
  std::string_view prefix;
  char constant;  ///< follows the prefix in the name of the register that holds nothing
  unsigned constant_number;
  RegisterFile file;
};

constexpr std::array<TracedFile, 4> kTracedFiles{{{"R", 'Z', kTracedZeroRegister, RegisterFile::General},
                                                  {"UR", 'Z', 63, RegisterFile::Uniform},
                                                  {"P", 'T', kMaxPredicates, RegisterFile::Predicate},
                                                  {"UP", 'T', kMaxPredicates, RegisterFile::UniformPredicate}}};

RegisterRange parse_traced_register(std::string_view name) {
  for (const TracedFile& file : kTracedFiles) {
    if (!name.starts_with(file.prefix)) continue;
    const char* const digits = name.data() + file.prefix.size();
    const char* const end = name.data() + name.size();
    if (digits + 1 == end && *digits == file.constant) return {file.file, kNoRegister};
    unsigned number = 0;
    const auto [stop, error] = std::from_chars(digits, end, number);
    // The tracer numbers URZ as it does RZ.
    if (file.file == RegisterFile::Uniform && number == kTracedZeroRegister) number = file.constant_number;
    if (error != std::errc() || stop != end || number > file.constant_number) break;
    return {file.file, number == file.constant_number ? kNoRegister : static_cast<std::uint16_t>(number)};
  }
  LineFields::refuse(name, "a register");
}

void read_registers(LineFields& fields, std::string_view count_name, std::vector<RegisterRange>& registers) {
  registers.clear();
  for (std::uint64_t left = fields.decimal(count_name, kMostRegistersListed); left > 0; --left) {
    registers.push_back(parse_traced_register(fields.word("a register")));
  }
}

void read_operation(LineFields& fields, TracedInstruction& instruction) {
  const char* const start = fields.position();
  read_registers(fields, "a count of results", instruction.results);
  const std::string_view mnemonic = instruction.mnemonic = fields.word("an opcode");
  const auto is_allowed = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (mnemonic[0] < 'A' || mnemonic[0] > 'Z' || mnemonic.size() > kLongestMnemonic ||
      !std::ranges::all_of(mnemonic, is_allowed)) {
    LineFields::refuse(mnemonic, "an opcode");
  }
  read_registers(fields, "a count of sources", instruction.sources);
  instruction.operation = {start, fields.position()};
}

DeviceAddress within_address_space(DeviceAddress address) {
  if (address > kLastAddress) throw InputError(fmt::format("address {:#x} has more than 57 bits", address));
  return address;
}

TraceStep::Addresses read_addresses(LineFields& fields, int lanes, std::vector<DeviceAddress>& addresses) {
  constexpr std::string_view kAddress = "an address in hexadecimal";
  const std::uint64_t mode = fields.decimal("an address mode, 0 to 2", 2);
  if (mode == 0) {
    for (int i = 0; i < lanes; ++i) addresses.push_back(within_address_space(fields.hexadecimal(kAddress, kAnyNumber)));
    return TraceStep::Addresses::Listed;
  }
  DeviceAddress address = fields.hexadecimal(kAddress, kAnyNumber);
  if (mode == 1) {
    const DeviceAddress stride = fields.signed_decimal("a stride");
    if (lanes == 0) return TraceStep::Addresses::None;
    // If the second is in range too, the stride is too small to wrap round unseen.
    for (const int i : {0, std::min(1, lanes - 1), lanes - 1}) within_address_space(address + stride * i);
    addresses.push_back(address);
    addresses.push_back(stride);
    return TraceStep::Addresses::Strided;
  }
  for (int i = 0; i < lanes; ++i) {
    if (i > 0) address += fields.signed_decimal("a difference between addresses");
    addresses.push_back(within_address_space(address));
  }
  return TraceStep::Addresses::Listed;
}

/// These have fields of their own after the width.
bool uses_copy_engine(std::string_view mnemonic) {
  return mnemonic.starts_with("UTMA") || mnemonic.starts_with("UBLK");
}

/// Version 6 may give what each register held, which timing does not need.
void skip_register_values(LineFields& fields) {
  constexpr std::string_view kMarks = "'Val' or 'NoVal'";
  const std::string_view mark = fields.word(kMarks);
  if (mark != "Val" && mark != "NoVal") LineFields::refuse(mark, kMarks);
  while (mark == "Val" && !fields.done()) {
    for (std::uint64_t left = fields.decimal("a count of values", kTraceLanes); left > 0; --left) {
      fields.hexadecimal("a register's value in hexadecimal", kAnyNumber);
    }
  }
}

}  // namespace

TraceStep parse_instruction_line(std::string_view line, const TraceHeader& header, TracedInstruction& instruction,
                                 std::vector<DeviceAddress>& addresses) {
  LineFields fields(line);
  TraceStep step;
  instruction.source_line = header.has_source_lines ? static_cast<int>(fields.decimal("a source line", INT32_MAX)) : 0;
  instruction.offset = fields.hexadecimal("an instruction's offset in hexadecimal", kAnyNumber);
  step.lanes = static_cast<std::uint32_t>(fields.hexadecimal("a mask of 32 lanes in hexadecimal", UINT32_MAX));
  read_operation(fields, instruction);

  // Where the tracer did not say which multiply ends a group, each does.
  instruction.closes_group = instruction.mnemonic.substr(1).starts_with("GMMA");
  if (instruction.closes_group && fields.count() > 2) {
    instruction.closes_group = fields.decimal("0 or 1 for the end of a group", 1) == 1;
  }
  instruction.has_addresses = fields.decimal("a width in bytes", INT32_MAX) != 0;
  instruction.immediate = instruction.second_immediate = 0;
  if (uses_copy_engine(instruction.mnemonic)) {
    instruction.has_addresses = false;
    return step;
  }
  if (instruction.has_addresses) step.addresses = read_addresses(fields, std::popcount(step.lanes), addresses);

  // Version 5 requires the immediate, and one of its tracers writes two.
  if (header.version >= 5 || (header.version == 4 && !fields.done())) {
    instruction.immediate = static_cast<std::int64_t>(fields.signed_decimal("an immediate"));
  }
  if (header.version >= 5 && fields.at_number()) {
    instruction.second_immediate = static_cast<std::int64_t>(fields.signed_decimal("the end of the line"));
  }
  if (header.version >= 6) skip_register_values(fields);
  if (!fields.done()) LineFields::refuse(fields.word({}), "the end of the line");
  return step;
}

}  // namespace warpsim::accelsim
