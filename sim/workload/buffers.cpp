#include "workload/buffers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>
#include <utility>

#include "support/arithmetic.hpp"
#include "support/quantity_text.hpp"
#include "support/suggest.hpp"
#include "warpsim/errors.hpp"
#include "workload/elements.hpp"
#include "workload/parameters.hpp"

namespace warpsim {
namespace {

constexpr std::size_t kMaxBuffers = 16384;
constexpr std::size_t kMaxBufferNameLength = 200;
constexpr Bytes kMaxBufferSize = gibibytes(1024);
constexpr std::int64_t kBufferAlignment = 256;

/// Names become those of dumped files, so none may lead out of a folder.
void check_buffer_name(const std::string& name, const JsonInput& declaration) {
  const auto is_unfit = [](unsigned char c) { return std::iscntrl(c) != 0 || c == '/' || c == '\\'; };
  if (name.empty() || name.size() > kMaxBufferNameLength || name[0] == '.' || std::ranges::any_of(name, is_unfit)) {
    declaration.fail(fmt::format("{} cannot name a buffer: use 1 to {} characters, with no slash and no dot first",
                                 in_quotes(name), kMaxBufferNameLength));
  }
}

MemoryKind parse_memory_kind(const JsonInput& declaration, const Parameters& parameters) {
  constexpr std::array<std::string_view, 3> kLocations{"device", "host", "disk"};
  constexpr std::array kKinds{MemoryKind::Device, MemoryKind::PinnedHost, MemoryKind::Disk};
  const auto location = declaration.find("location");
  const MemoryKind kind = location ? kKinds[location->one_of(kLocations)] : MemoryKind::Device;
  if (const auto pinned = declaration.find("pinned"); pinned && kind != MemoryKind::PinnedHost) {
    pinned->fail(R"(only a buffer with "location": "host" can be pinned or pageable)");
  }
  if (const auto gpu = declaration.find("gpu"); gpu && kind != MemoryKind::Device) {
    gpu->fail("only a device buffer is on a GPU");
  }
  return flag_or(declaration, "pinned", parameters, true) ? kind : MemoryKind::PageableHost;
}

}  // namespace

void refuse_buffer_name(const std::string& name, const std::vector<Buffer>& buffers) {
  std::vector<std::string> names(buffers.size());
  std::ranges::transform(buffers, names.begin(), [](const Buffer& buffer) { return buffer.allocation.name; });
  throw InputError(fmt::format("the workload has no buffer {}{}", in_quotes(name), did_you_mean(name, names)));
}

InitialArray parse_initial_array(const JsonInput& declaration, const ValueScope& scope) {
  const ElementType type = parse_element_type(declaration.at("type"));
  const auto init = declaration.find("init");
  const Values values = init ? parse_values(*init, type, scope) : Values{repeated_bytes({std::byte{0}})};
  if (const auto size = declaration.find("count")) refuse_any_power(*size);
  const std::int64_t count =
      values.count && !declaration.find("count")
          ? *values.count
          : evaluate_integer(declaration.at("count"), scope.parameters, 1, kMaxBufferSize / size_of(type));
  if (count == 0) declaration.fail("there are no elements");
  if (init) check_values(values, *init, type, 0, count);
  return {type, count, values.bytes};
}

BufferTable::BufferTable(const std::optional<JsonInput>& declarations, Parameters parameters,
                         std::filesystem::path folder, int gpus, const GpuConfig& config, GivenContents contents)
    : parameters_(std::move(parameters)), folder_(std::move(folder)), contents_(std::move(contents)) {
  if (declarations) {
    for (const auto& [name, declaration] : declarations->members()) declare(name, declaration, gpus);
  }
  if (!contents_.empty()) refuse_buffer_name(contents_.begin()->first, buffers_);
  std::set<std::string_view> names;
  for (const Buffer& buffer : buffers_) {
    if (!names.insert(buffer.allocation.name).second) {
      buffer.declaration.fail(in_quotes(buffer.allocation.name) + " also names one GPU's part of another buffer");
    }
  }
  check_capacity(config, gpus);
}

BufferId BufferTable::find(const std::string& name, int gpu, const JsonInput& place) const {
  try {
    return find(name, gpu);
  } catch (const InputError& error) {
    place.fail(error.what());
  }
}

BufferId BufferTable::find(const std::string& name, int gpu) const {
  if (const auto found = first_of_name_.find(name); found != first_of_name_.end()) {
    return found->second + (buffers_[found->second].on_all_gpus ? static_cast<BufferId>(gpu) : 0);
  }
  std::vector<std::string> names;
  names.reserve(first_of_name_.size());
  for (const auto& [known, id] : first_of_name_) names.push_back(known);
  throw InputError(fmt::format("no buffer {} has been declared{}", in_quotes(name), did_you_mean(name, names)));
}

Parameters BufferTable::parameters_of(const Buffer& buffer) const {
  Parameters parameters = parameters_;
  if (buffer.on_all_gpus) parameters["gpu"] = std::int64_t{buffer.allocation.gpu};
  return parameters;
}

ValueScope BufferTable::scope(const Parameters& parameters, int gpu) const {
  return {parameters, folder_, [this, gpu](const std::string& name) {
            const Buffer& buffer = buffers_[find(name, gpu)];
            return InitialArray{buffer.type, buffer.count, buffer.allocation.initial};
          }};
}

void BufferTable::declare(const std::string& name, const JsonInput& declaration, int gpus) {
  check_buffer_name(name, declaration);
  declaration.allow_keys({"type", "count", "init", "location", "pinned", "gpu", "expect", "description"});
  const BufferId first = buffers_.size();
  Buffer buffer{.allocation = {.name = name, .size = {}, .kind = parse_memory_kind(declaration, parameters_)},
                .declaration = declaration};
  const auto gpu = declaration.find("gpu");
  buffer.on_all_gpus = gpu && gpu->is_string() && gpu->string() == "all";
  if (buffer.on_all_gpus) {
    for (buffer.allocation.gpu = 0; buffer.allocation.gpu < gpus; ++buffer.allocation.gpu) {
      buffer.allocation.name = fmt::format("{}.gpu{}", name, buffer.allocation.gpu);
      add(buffer);
      if (buffers_.back().count != buffers_[first].count) declaration.fail("the count must be the same on every GPU");
    }
  } else {
    buffer.allocation.gpu = static_cast<int>(integer_or(declaration, "gpu", parameters_, 0, gpus - 1, 0));
    add(buffer);
  }
  first_of_name_.emplace(name, first);
}

void BufferTable::add(Buffer buffer) {
  if (buffers_.size() == kMaxBuffers) {
    buffer.declaration.fail(fmt::format("a workload has at most {} buffers", with_commas(kMaxBuffers)));
  }
  const Parameters parameters = parameters_of(buffer);
  const InitialArray array = parse_initial_array(buffer.declaration, scope(parameters, buffer.allocation.gpu));
  buffer.type = array.type;
  buffer.count = array.count;
  buffer.allocation.size = size_of(array.type, array.count);
  buffer.allocation.initial = array.bytes;
  if (const auto given = contents_.extract(buffer.allocation.name)) {
    // Bytes stand for any type, and bf16 often travels as u16.
    const std::string& type = given.mapped().type;
    if (!type.empty() && type != kElementTypeNames[buffer.type] && type != "u8" &&
        (type != "u16" || buffer.type != ElementType::Bf16))
      buffer.declaration.fail(fmt::format("it holds {}, but is given {}", kElementTypeNames[buffer.type], type));
    if (given.mapped().size != buffer.allocation.size) {
      buffer.declaration.fail(fmt::format("it has {} bytes, but is given {}",
                                          with_commas(buffer.allocation.size.count()),
                                          with_commas(given.mapped().size.count())));
    }
    buffer.allocation.initial = given.mapped().bytes;
  }
  buffers_.push_back(std::move(buffer));
}

void BufferTable::check_capacity(const GpuConfig& config, int gpus) const {
  std::vector<Bytes> used(static_cast<std::size_t>(gpus));
  for (const Buffer& buffer : buffers_) {
    if (!buffer.on_device()) continue;
    Bytes& total = used[static_cast<std::size_t>(buffer.allocation.gpu)];
    total += Bytes(round_up(buffer.allocation.size.count(), kBufferAlignment));
    if (total > config.memory.capacity) {
      buffer.declaration.fail(fmt::format("with this one the buffers take {} ({} bytes), but {} has {} of memory",
                                          rounded_text(total), with_commas(total.count()), config.name,
                                          rounded_text(config.memory.capacity)));
    }
  }
}

}  // namespace warpsim
