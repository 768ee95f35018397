// Servers that nobody changed, recorded with --requests.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "analysis/spans/requests.h"
#include "running.h"
#include "support/told.h"

namespace stallscope::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class RecordedRequests : public BpfRecording {};

TEST_F(RecordedRequests, TheManualsGetQueuedBehindKeys) {
  const std::string page = ReadFile(SourcePath("docs/guides/server.md"));
  const size_t start = page.find("```sh\n") + 6;
  Running walk({"sh", "-ec",
                R"(cd "$0"; PATH=${1%/*}:$PATH; )" + page.substr(start, page.find("```", start) - start),
                scratch.PathOf(""), STALLSCOPE_PROGRAM});
  ASSERT_EQ(walk.Wait(), 0) << walk.Output();
  // One ping, one to fill it, 500 times GET and 3 times KEYS. The shutdown gets no reply.
  EXPECT_THAT(walk.Output(), HasSubstr("redis-server on redis.sock served 505 requests"));

  const ProgramRun run =
      RunProgram({STALLSCOPE_PROGRAM, "explain", scratch.PathOf("redis.dat"), "--requests", "--json"});
  const nlohmann::json report = nlohmann::json::parse(run.out);
  int queued = 0;
  for (const nlohmann::json& late : report.at("late_frames")) {
    for (const nlohmann::json& cause : late.at("causes")) {
      const std::string text = cause.at("text");
      if (text.starts_with("It queued behind request") && text.find("`keysCommand`") != std::string::npos)
        ++queued;
    }
  }
  EXPECT_GE(queued, 1) << walk.Output();

  const TracePtr trace = Open({scratch.PathOf("redis.dat")});
  const Request last = Requests(*trace).all().back();
  EXPECT_FALSE(last.is_answered());
  EXPECT_EQ(last.range.end, trace->processes[trace->threads[last.reader].process].end);
}

// A proxy of the plainest kind, whose back end sleeps over the fourth request.
constexpr const char* kProxy = R"(
import os, socket, sys, time
def listen():
    return socket.create_server(("127.0.0.1", 0))
def hear(peer):
    return peer.recv(100)
front, back = listen(), listen()
if os.fork() == 0:
    proxy = back.accept()[0]
    for number in range(6):
        hear(proxy)
        time.sleep(0.4 if number == 3 else 0)
        proxy.send(b"answer")
    os._exit(0)
if os.fork() == 0:
    client, behind = front.accept()[0], socket.create_connection(back.getsockname())
    print("proxy", os.getpid(), "connected", flush=True)
    for number in range(6):
        behind.send(hear(client))
        client.send(hear(behind))
    os._exit(0)
proxy = socket.create_connection(front.getsockname())
while not os.path.exists(sys.argv[1]):
    time.sleep(0.01)
for number in range(6):
    proxy.send(b"a secret question")
    hear(proxy)
)";

TEST_F(RecordedRequests, AProxyThatWasAlreadyConnectedNamesItsBackEnd) {
  Running all({"python3", "-c", kProxy, scratch.PathOf("go")});
  all.AwaitOutput("connected");
  const std::string proxy = std::to_string(std::stoi(all.Output().substr(6)));
  Recorder recorder({"-o", file, "--requests", "--pid", proxy});
  scratch.Write("go", "");
  ASSERT_EQ(recorder.Wait(), 0) << recorder.Output();

  const TracePtr trace = Open({file});
  const Told told(*trace);
  ASSERT_EQ(told.frames.all.size(), 6);
  EXPECT_GE(told.frames.all[3].range.length(), 400 * kMs);
  const auto slow = std::ranges::find(told.late_frames, 3, &LateFrame::frame);
  ASSERT_NE(slow, told.late_frames.end());
  const ToldCause cause(*trace, slow->causes.front());
  EXPECT_EQ(cause.kind, CauseKind::kSleep);
  EXPECT_THAT(cause.text, ::testing::StartsWith("It waited for the back end python3 ("));
  EXPECT_THAT(cause.text, HasSubstr(" at 127.0.0.1:"));
  EXPECT_EQ(trace->sockets->connections.size(), 2);
  EXPECT_THAT(RunProgram({STALLSCOPE_PROGRAM, "critical-path", file, "--requests", "--frame", "3"}).out,
              ::testing::StartsWith("Request 3 was late because the back end python3"));
  const auto rows = nlohmann::json::parse(
      RunProgram({STALLSCOPE_PROGRAM, "frames", file, "--requests", "--format", "json"}).out);
  EXPECT_GE(rows.at(3).at("back_end_ns").get<Duration>(), 390 * kMs);
  EXPECT_THAT(
      RunProgram({STALLSCOPE_PROGRAM, "events", file, "--tid", proxy, "--name", "stallscope_socket_read"})
          .out,
      ::testing::AllOf(HasSubstr("bytes=17"), Not(HasSubstr("secret"))));
}

TEST_F(RecordedRequests, NoSocketIsNotedUnlessAsked) {
  scratch.Write("go", "");
  const TracePtr trace = Record({"--", "python3", "-c", kProxy, scratch.PathOf("go")});
  EXPECT_EQ(Query(*trace, "SELECT count(*) FROM events WHERE name LIKE 'stallscope_socket%'"), "0");
}

TEST_F(RecordedRequests, WithoutBpfTheRecorderRefuses) {
  Running recorder(WithoutBpf() +
                   Words{STALLSCOPE_PROGRAM, "record", "-o", file, "--requests", "--", "true"});
  EXPECT_EQ(recorder.Wait(), 1);
  EXPECT_THAT(recorder.Output(), HasSubstr("requests cannot be recorded without BPF"));
  EXPECT_THAT(FilesLeft(), ::testing::IsEmpty());
}

}  // namespace
}  // namespace stallscope::testing
