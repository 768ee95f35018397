// stallscope-helper SOCKET: the part of a recording that needs root. It reads from the kernel, writes only to
// the pipe that the recorder hands it, and cleans up as soon as the recorder stops or dies.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <thread>

#include "base/text.h"
#include "record/helper/answers.h"
#include "record/helper/events.h"
#include "record/helper/governor.h"
#include "record/helper/input_devices.h"
#include "record/helper/instance.h"
#include "record/helper/perf_events.h"
#include "record/helper/sensors.h"

namespace stallscope::record {
namespace {

constexpr Duration kSlowPeriod = 500 * kMillisecond;

// Those that are present, online or not. The C library would also count those that merely could be.
uint32_t CountCpus() {
  uint32_t count = 1;
  for (const std::string& name : NamesIn("/sys/devices/system/cpu")) {
    if (const auto cpu = name.starts_with("cpu") ? ParseNumber<uint32_t>(name.substr(3)) : std::nullopt)
      count = std::max(count, *cpu + 1);
  }
  return count;
}

void SendKernelFunctions(Outbox& outbox) {
  std::string functions;
  ForEachLine(ReadText("/proc/kallsyms"), [&](std::string_view line) {
    const auto [address, rest] = SplitOnce(line, ' ');
    const bool is_code = rest.find_first_of("tTwW") == 0 && rest.find(" __pfx_") == std::string_view::npos;
    if (is_code && address.find_first_not_of('0') != std::string_view::npos)
      functions.append(line).push_back('\n');
  });
  if (functions.empty())
    outbox.SendMissing("kernel symbols", "/proc/kallsyms hides their addresses",
                       "set kernel.kptr_restrict to 1");
  outbox.Send(Message::kSymbols, functions);
}

void SendTasks(Outbox& outbox) {
  for (const int32_t pid : NumbersIn("/proc")) {
    const std::filesystem::path folder = ProcFolder(pid);
    outbox.Send(Message::kProcess, CommandLineOf(pid), pid);
    for (const std::string& tid : NamesIn(folder / "task"))
      outbox.Send(Message::kThread, ReadText(folder / "task" / tid / "stat"), pid);
    outbox.Send(Message::kMaps, ReadText(folder / "maps"), pid);
  }
}

// On a thread of its own, so that a slow sensor cannot hold up the kernel's buffers.
class SensorReader {
 public:
  explicit SensorReader(Outbox& outbox) : sensors_("/sys", outbox) {}

  void Begin() {
    if (!sensors_.empty() && !reading_.valid())
      reading_ = std::async(std::launch::async, [this] { return sensors_.Read(Now()); });
  }
  void SendIfRead(Time now, Outbox& outbox) {
    if (!reading_.valid() || reading_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
    for (const Reading& reading : reading_.get()) {
      std::string bytes;
      Append(bytes, now);
      Append(bytes, reading.value);
      outbox.Send(Message::kReading, bytes + reading.name);
    }
  }

 private:
  Sensors sensors_;
  std::future<std::vector<Reading>> reading_;
};

// Reads input until `deadline`, and passes new mappings on at once, so that the recorder can probe a library
// before it is called. False if one of `stoppers` has spoken.
bool WaitUntil(Time deadline, const std::vector<pollfd>& stoppers, const PerfEvents& perf,
               InputDevices& input, Outbox& outbox) {
  const auto has_spoken = [](const pollfd& awaited) { return awaited.revents != 0; };
  std::chrono::microseconds pause{};  // Grows, so that a storm of forks costs little.
  do {
    std::vector<pollfd> awaited = stoppers;
    perf.AddTasksTo(awaited);
    const size_t tasks_end = awaited.size();
    input.AddTo(awaited);
    poll(awaited.data(), awaited.size(),
         static_cast<int>(std::max<Duration>(0, deadline - Now()) / kMillisecond) + 1);
    input.Drain(outbox);
    if (std::ranges::any_of(std::span(awaited).first(stoppers.size()), has_spoken)) return false;
    if (std::ranges::none_of(std::span(awaited).first(tasks_end), has_spoken)) continue;
    perf.DrainTasks(outbox);
    outbox.Flush();
    std::this_thread::sleep_for(pause += std::chrono::microseconds(40));
  } while (Now() < deadline);
  return true;
}

Status Serve(const Request& request, const std::vector<std::string>& extra_events, const Descriptor& socket,
             const Descriptor& signals, Outbox& outbox) {
  const std::vector<pollfd> stoppers{{socket.get(), POLLRDHUP, 0}, {signals.get(), POLLIN, 0}};
  const Result<std::filesystem::path> tracefs = FindOrMountTracefs();
  if (!tracefs) return tracefs.error();
  const uint32_t cpus = CountCpus();
  Instance instance(*tracefs, cpus);
  const uint64_t usual_bytes = std::clamp<uint64_t>((256 << 20) / cpus, 4 << 20, 16 << 20);
  if (Status made = instance.Create(request.buffer_bytes == 0 ? usual_bytes : request.buffer_bytes, outbox);
      !made)
    return made;
  if (Status enabled = EnableEvents(instance.buffer(), extra_events, outbox); !enabled) return enabled;
  SendKernelFunctions(outbox);
  KernelPrograms programs(request, cpus, PeerOf(socket).pid, outbox);
  Governor governor(PeerOf(socket).pid, programs, outbox);
  const Answers answers(socket, programs, governor);
  if (programs.is_loaded()) outbox.Send(Message::kCaptures, "");
  const bool knows_tasks = programs.is_loaded() || LinkTarget("/proc/self/ns/pid") == kFirstPidNamespace;
  const PerfEvents perf(request, knows_tasks ? cpus : 0, programs.ProgramNamed("OnSample"), outbox);
  if (knows_tasks) {
    SendTasks(outbox);
    outbox.Send(Message::kHelper, "", getpid());
  }
  SensorReader sensors(outbox);
  InputDevices input(request.input, outbox);

  if (Status started = instance.Start(); !started) return started;
  const Time start = Now();  // Not before: that can wait for seconds, while another tracer shuts down.
  perf.StartStacks();
  programs.Start(start);
  outbox.SendValue(Message::kStarted, start, static_cast<int32_t>(cpus));
  const auto send_round = [&](Time until) {
    instance.Drain(until, outbox);
    perf.Drain(outbox);
    input.Drain(outbox);
    outbox.SendValue(Message::kRound, until);
  };
  for (Time now = start, next_slow = start; outbox.Flush();) {
    if (now >= next_slow) {
      next_slow = now + kSlowPeriod;
      sensors.Begin();
      programs.NoteLastingWaits();
      input.Rescan();
    }
    if (!WaitUntil(now + kRoundPeriod, stoppers, perf, input, outbox)) break;
    now = Now();
    governor.OnRound(now);
    sensors.SendIfRead(now, outbox);
    send_round(now);
  }
  governor.Hurry();
  // On a busy machine these can take seconds, so all sources end together. Had the probes gone sooner, a
  // program would seem to have stopped drawing.
  programs.NoteLastWaits();
  instance.Stop();
  programs.Stop();
  perf.StopStacks();
  send_round(kMaxTime);
  outbox.Flush();
  return Done{};
}

// sudo and pkexec then end, and give the terminal back. Nor does a signal to the recorder's group reach here.
Descriptor Detach() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGQUIT}) sigaddset(&signals, signal);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGHUP, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  if (daemon(0, 0) != 0) return Descriptor();
  return Descriptor(signalfd(-1, &signals, SFD_CLOEXEC));
}

Status Run(std::string_view socket_name) {
  const Descriptor socket = Connect(socket_name);
  if (!socket) return SystemError("no recorder is waiting");
  const uid_t asker = PeerOf(socket).uid;
  if (asker != geteuid() && asker != ElevatedFrom())
    return Error{"the recorder is not that of the user who was let in"};
  const Descriptor signals = Detach();
  std::optional<Received> received = Receive(socket);
  if (!signals || !received || !received->attached) return Error{"the recorder sent no request"};
  ByteReader reader(AsBytes(received->message));
  const auto request = reader.Read<Request>();
  std::vector<std::string> extra_events;
  while (reader.remaining() > 0) extra_events.emplace_back(reader.Text());

  rlimit descriptors{};  // There are several for each CPU.
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
  Outbox outbox(std::move(received->attached));
  Status status = Serve(request, extra_events, socket, signals, outbox);
  if (!status) outbox.Send(Message::kFailure, status.error().message);
  outbox.Flush();
  return status;
}

}  // namespace
}  // namespace stallscope::record

int main(int count, char** words) {
  const std::string_view argument = count == 2 ? words[1] : "";
  if (argument.empty() || argument.starts_with('-')) {
    const bool is_asked = argument == "--help" || argument == "--version";
    std::fputs("stallscope-helper " STALLSCOPE_VERSION "\n", is_asked ? stdout : stderr);
    if (argument != "--version")
      std::fputs("\"stallscope record\" starts this as root to read the kernel's events.\n",
                 is_asked ? stdout : stderr);
    return is_asked ? 0 : 2;
  }
  try {
    const stallscope::Status status = stallscope::record::Run(argument);
    if (status) return 0;
    std::fprintf(stderr, "stallscope-helper: %s\n", status.error().message.c_str());
  } catch (const std::exception& error) {  // Caught so that the instance is removed.
    std::fprintf(stderr, "stallscope-helper: %s\n", error.what());
  }
  return 1;
}
