#include "workload/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/interprocess/file_mapping.hpp>
#include <boost/interprocess/mapped_region.hpp>
#include <charconv>
#include <cstring>
#include <exception>
#include <optional>
#include <string_view>
#include <system_error>
#include <utility>

#include "support/arithmetic.hpp"
#include "support/suggest.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr std::size_t kNpyLengthOffset = 8;
constexpr EnumArray<ElementType, std::string_view> kNpyTypes{
    {"|u1", "|i1", "<u2", "<i2", "<u4", "<i4", "<u8", "<i8", "<f2", "<u2", "<f4", "<f8"}};

class MappedBytes final : public ByteSource {
 public:
  MappedBytes(boost::interprocess::mapped_region region, std::string_view data)
      : region_(std::move(region)), data_(data) {}

  void read(Bytes offset, std::span<std::byte> bytes) const override {
    std::memcpy(bytes.data(), data_.data() + offset.count(), bytes.size());
  }

 private:
  boost::interprocess::mapped_region region_;
  std::string_view data_;
};

/// Takes the header, a Python dictionary, off the front of the file.
std::string_view take_npy_header(std::string_view& file) {
  if (file.size() < kNpyLengthOffset + sizeof(std::uint32_t) || !file.starts_with(kNpyMagic)) {
    throw InputError("not a .npy file");
  }
  const int version = static_cast<unsigned char>(file[kNpyMagic.size()]);
  if (version < 1 || version > 3) throw InputError(fmt::format(".npy version {} is not known", version));
  const std::size_t length_bytes = version == 1 ? sizeof(std::uint16_t) : sizeof(std::uint32_t);
  std::uint32_t length = 0;
  std::memcpy(&length, file.data() + kNpyLengthOffset, length_bytes);
  file.remove_prefix(kNpyLengthOffset + length_bytes);
  if (length > file.size()) throw InputError("its header is cut short");
  const std::string_view header = file.substr(0, length);
  file.remove_prefix(length);
  return header;
}

/// The text between `open` and `close` that follows a key.
std::string_view npy_field(std::string_view header, std::string_view key, std::string_view open,
                           std::string_view close) {
  const std::size_t at = header.find(key);
  const std::size_t start = header.find_first_of(open, header.find(':', at));
  const std::size_t end = start == std::string_view::npos ? start : header.find_first_of(close, start + 1);
  if (end == std::string_view::npos) throw InputError(fmt::format("its header has no '{}'", key));
  return header.substr(start + 1, end - start - 1);
}

std::int64_t npy_element_count(std::string_view header) {
  std::string_view shape = npy_field(header, "shape", "(", ")");
  std::int64_t count = 1;
  int long_axes = 0;
  while (true) {
    // Python 2 wrote (3L,).
    shape.remove_prefix(std::min(shape.size(), shape.find_first_not_of(", L")));
    if (shape.empty()) break;
    std::int64_t size = 0;
    const auto [end, error] = std::from_chars(shape.data(), shape.data() + shape.size(), size);
    if (error != std::errc() || size < 0 || __builtin_mul_overflow(count, size, &count)) {
      throw InputError("its shape is malformed");
    }
    shape.remove_prefix(static_cast<std::size_t>(end - shape.data()));
    if (size > 1) ++long_axes;
  }
  if (long_axes > 1 && npy_field(header, "fortran_order", ":", ",}").find("True") != std::string_view::npos) {
    throw InputError("it is in Fortran order; save numpy.ascontiguousarray() of it");
  }
  return count;
}

/// The type of one of NumPy's spellings, which this host takes to be little-endian unless it says otherwise.
std::optional<ElementType> type_described_by(std::string_view descr) {
  using enum ElementType;
  using Spelling = std::pair<std::string_view, ElementType>;
  // ml_dtypes' bfloat16 is saved as two opaque bytes.
  static constexpr auto kSpellings = std::to_array<Spelling>(
      {{"u1", U8},   {"B", U8},         {"uint8", U8},    {"b1", U8},  {"?", U8},  {"bool", U8},
       {"i1", I8},   {"b", I8},         {"int8", I8},     {"u2", U16}, {"H", U16}, {"uint16", U16},
       {"i2", I16},  {"h", I16},        {"int16", I16},   {"u4", U32}, {"I", U32}, {"uint32", U32},
       {"i4", I32},  {"i", I32},        {"int32", I32},   {"u8", U64}, {"Q", U64}, {"uint64", U64},
       {"i8", I64},  {"q", I64},        {"int64", I64},   {"f2", F16}, {"e", F16}, {"float16", F16},
       {"f4", F32},  {"f", F32},        {"float32", F32}, {"f8", F64}, {"d", F64}, {"float64", F64},
       {"V2", Bf16}, {"bfloat16", Bf16}});
  const bool is_big_endian = descr.starts_with('>');
  if (descr.find_first_of("<>=|") == 0) descr.remove_prefix(1);
  const auto* found = std::ranges::find(kSpellings, descr, &Spelling::first);
  if (found == kSpellings.end() || (is_big_endian && kElementBytes[found->second] > 1)) return std::nullopt;
  return found->second;
}

/// Offers a conversion only where it keeps the values.
std::string advice_for(std::string_view descr, std::optional<ElementType> held, ElementType wanted) {
  if (descr.starts_with('>')) return "it is big-endian: save a.astype(a.dtype.newbyteorder('<'))";
  if (!held) return fmt::format("save an array of '{}'", kNpyTypes[wanted]);
  std::string retype = fmt::format("give the buffer the type {}", kElementTypeNames[*held]);
  if (wanted == ElementType::Bf16) {
    return retype + ", or save a.astype(ml_dtypes.bfloat16), or PyTorch's t.bfloat16().view(torch.int16).numpy()";
  }
  // 16-bit integers may be the bits of halves.
  const bool holds_values = *held != ElementType::Bf16 && (is_floating(*held) || kElementBytes[*held] != 2);
  if (!holds_values || (is_floating(*held) && !is_floating(wanted))) return retype;
  return fmt::format("{}, or, if the values fit, save it with .astype('{}')", retype, kNpyTypes[wanted]);
}

void require_npy_type(std::string_view header, ElementType wanted) {
  if (npy_field(header, "descr", ":", ",}").find('[') != std::string_view::npos) {
    throw InputError("it holds records; save each field as an array of its own");
  }
  const std::string_view descr = npy_field(header, "descr", "'\"", "'\"");
  const std::optional<ElementType> held = type_described_by(descr);
  const bool holds_bits = wanted == ElementType::Bf16 && (held == ElementType::U16 || held == ElementType::I16);
  if (held == wanted || holds_bits) return;
  throw InputError(fmt::format("it holds {}, but the buffer is of {}; {}", in_quotes(descr), kElementTypeNames[wanted],
                               advice_for(descr, held, wanted)));
}

NpyArray map_npy(const std::filesystem::path& path, ElementType type) {
  namespace ipc = boost::interprocess;
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw InputError(error.message());
  if (size == 0) throw InputError("it is empty");
  ipc::mapped_region region(ipc::file_mapping(path.c_str(), ipc::read_only), ipc::read_only);

  std::string_view rest(static_cast<const char*>(region.get_address()), region.get_size());
  const std::string_view header = take_npy_header(rest);
  require_npy_type(header, type);
  const std::int64_t count = npy_element_count(header);
  const std::int64_t present = static_cast<std::int64_t>(rest.size()) / kElementBytes[type];
  if (present < count) throw InputError(fmt::format("it is cut short, with {} of {} elements", present, count));
  return {count, std::make_shared<MappedBytes>(std::move(region), rest)};
}

}  // namespace

NpyArray open_npy(const std::filesystem::path& path, ElementType type) {
  try {
    return map_npy(path, type);
  } catch (const std::exception& error) {
    throw InputError(fmt::format("cannot read {}: {}", path.string(), error.what()));
  }
}

std::string npy_header(ElementType type, std::int64_t count) {
  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kPrefix = kNpyLengthOffset + sizeof(std::uint16_t);
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({},), }}", kNpyTypes[type], count);
  text.resize(round_up(kPrefix + text.size() + 1, kAlignment) - kPrefix - 1, ' ');
  text += '\n';
  return std::string(kNpyMagic) + '\1' + '\0' + static_cast<char>(text.size()) + '\0' + text;
}

}  // namespace warpsim
