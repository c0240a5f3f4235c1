#include "cudart/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include <algorithm>
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/extend.hpp>
#include <boost/process/io.hpp>
#include <boost/process/start_dir.hpp>
#include <csignal>
#include <system_error>
#include <thread>

#include "cudart/channel.hpp"
#include "cudart/descriptor.hpp"
#include "cudart/errors.hpp"
#include "frontend/sass/compile_cache.hpp"
#include "frontend/sass/toolchain.hpp"
#include "support/error.hpp"
#include "support/subprocess.hpp"

namespace warpsim::cudart {

/// Written by CMake from stand_in_bytes.cpp.in.
std::string_view stand_in_bytes();

namespace {

/// `transfer` is process_vm_readv or process_vm_writev.
template <class Transfer>
void transfer_memory(Transfer transfer, int process, Address address, void* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const iovec local{static_cast<char*>(bytes) + done, size - done};
    const iovec remote{reinterpret_cast<void*>(address + done), size - done};  // NOLINT(performance-no-int-to-ptr)
    const ssize_t count = transfer(process, &local, 1, &remote, 1, 0);
    if (count < 0 && (errno == EPERM || errno == ENOSYS)) {
      checked(-1,
              "reach the program's memory (kernel.yama.ptrace_scope must be 0 or 1, and a container must allow "
              "process_vm_readv)");
    }
    require(count > 0);
    done += static_cast<std::size_t>(count);
  }
}

constexpr std::chrono::milliseconds kPollInterval{10};

bool is_readable_within(const Descriptor& socket, std::chrono::milliseconds time) {
  pollfd watched{socket.number(), POLLIN, 0};
  return poll(&watched, 1, static_cast<int>(time.count())) > 0;
}

/// False if the other end has gone, or at an Interruption.
bool await_message(const Descriptor& socket, void* bytes, std::size_t size) {
  while (!is_readable_within(socket, 10 * kPollInterval)) {
    if (Interruption::requested()) return false;
  }
  return receive_all(socket.number(), bytes, size);
}

bool ends_within(boost::process::child& child, std::chrono::milliseconds time) {
  std::error_code gone;
  for (; child.running(gone); time -= kPollInterval) {
    if (time <= std::chrono::milliseconds(0)) return false;
    std::this_thread::sleep_for(kPollInterval);
  }
  return true;
}

}  // namespace

std::filesystem::path stand_in_library() { return sass::keep_generated_file(stand_in_bytes(), ".so"); }

struct Process::State {
  SocketPair calls;
  SocketPair callbacks;
  Descriptor memory{checked(memfd_create("warpsim", 0), "make shared memory")};
  Descriptor library{checked(open(stand_in_library().c_str(), O_RDONLY | O_CLOEXEC), "open the stand-in library")};
  boost::process::child child;
  int caller = 0;
};

Process::Process(const std::filesystem::path& program, const std::vector<std::string>& arguments,
                 const std::filesystem::path& directory, const std::filesystem::path& output)
    : state_(std::make_unique<State>()) {
  namespace process = boost::process;
  Environment variables =
      environment_with({// LD_PRELOAD cannot hold a path with spaces, and it wins over the program's own search path.
                        fmt::format("LD_PRELOAD={} /proc/{}/fd/{}", sass::environment_variable("LD_PRELOAD"), getpid(),
                                    state_->library.number()),
                        "CUDA_VISIBLE_DEVICES=-1",
                        fmt::format("{}={} {} {}", kChannelsVariable, state_->calls.theirs.number(),
                                    state_->callbacks.theirs.number(), state_->memory.number())});
  std::vector<char*> pointers = as_pointers(variables);
  // Boost 1.74's own environment class reads past the end of short variables.
  auto use_variables = process::extend::on_setup([&](auto& executor) { executor.env = pointers.data(); });
  std::error_code failure;
  const auto start = [&](auto&&... streams) {
    return process::child(process::exe = program.string(), process::args = arguments, use_variables,
                          process::start_dir = directory.empty() ? std::string(".") : directory.string(), streams...,
                          failure);
  };
  state_->child = output.empty() ? start()
                                 : start((process::std_in < process::null),
                                         (process::std_out & process::std_err) > output.string());
  if (failure) throw InputError(fmt::format("cannot run {}: {}", program.string(), failure.message()));
  state_->calls.theirs.close();
  state_->callbacks.theirs.close();
}

Process::~Process() { stop(); }

bool Process::speaks_within(std::chrono::milliseconds time) const {
  return is_readable_within(state_->calls.ours, time);
}

std::optional<Request> Process::next_request() {
  Request request;
  if (!await_message(state_->calls.ours, &request, sizeof request)) return std::nullopt;
  if (state_->caller != 0 && request.process != state_->caller) {
    throw InputError("a second process calls CUDA; run each with a 'warpsim exec' of its own");
  }
  state_->caller = request.process;
  request.name.back() = '\0';
  return request;
}

void Process::reply(std::int32_t error, std::span<const Mapping> mappings, std::string_view printed) const {
  const Reply reply{error, static_cast<std::uint32_t>(mappings.size()), printed.size()};
  const int socket = state_->calls.ours.number();
  // If the program has died meanwhile, the next request says so.
  send_all(socket, &reply, sizeof reply);
  send_all(socket, mappings.data(), mappings.size_bytes());
  send_all(socket, printed.data(), printed.size());
}

void Process::call_back(const Callback& callback) const {
  const int socket = state_->callbacks.ours.number();
  char returned = 0;
  if (send_all(socket, &callback, sizeof callback)) await_message(state_->callbacks.ours, &returned, 1);
}

void Process::read(Address address, std::span<std::byte> bytes) const {
  transfer_memory(process_vm_readv, state_->caller, address, bytes.data(), bytes.size());
}

void Process::write(Address address, std::span<const std::byte> bytes) const {
  transfer_memory(process_vm_writev, state_->caller, address, const_cast<std::byte*>(bytes.data()), bytes.size());
}

std::string Process::read_string(Address address) const {
  constexpr std::size_t kPage = 4096;  // the next one may not be there
  std::string text;
  while (text.find('\0') == std::string::npos) {
    std::string part(kPage - (address + text.size()) % kPage, '\0');
    read(address + text.size(), std::as_writable_bytes(std::span(part)));
    text += part;
  }
  return text.substr(0, text.find('\0'));
}

int Process::memory_file() const { return state_->memory.number(); }

int Process::threads() const {
  std::error_code gone;
  const std::filesystem::directory_iterator tasks(fmt::format("/proc/{}/task", state_->caller), gone);
  return static_cast<int>(std::distance(begin(tasks), end(tasks)));
}

int Process::exit_status() {
  while (!ends_within(state_->child, kPollInterval)) {
    if (Interruption::requested()) stop();
  }
  const int status = state_->child.native_exit_code();
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void Process::stop() {
  state_->calls.ours.close();
  // A terminal's signal has reached it too, but kill(1)'s has not.
  if (ends_within(state_->child, std::chrono::milliseconds(250))) return;
  if (Interruption::requested()) kill(state_->child.id(), Interruption::signal());
  if (ends_within(state_->child, std::chrono::seconds(1))) return;
  kill(state_->child.id(), SIGKILL);
  ends_within(state_->child, std::chrono::seconds(10));
}

}  // namespace warpsim::cudart
