#include "record/windows/helper/serve.h"

#include "base/text.h"
#include "record/windows/helper/sign_out.h"
#include "record/windows/helper/tracer.h"
#include "record/windows/pipe.h"

namespace stallscope::record {
namespace {

bool WaitForRecorder(Pipe& pipe, DWORD pid) {
  const Time deadline = Now() + 30 * kSecond;
  while (!pipe.Accept()) {
    if (Now() > deadline) return false;
    Sleep(10);
  }
  return pipe.ClientPid() == pid;
}

Status Obey(Tracer& tracer, const Pipe& pipe, std::string_view message, Reply& reply) {
  ByteReader reader(AsBytes(message));
  const auto request = reader.Read<Request>();
  const Settings settings = request == Request::kStart ? reader.Read<Settings>() : Settings{};
  if (!reader.ok() || settings.extra_count > settings.extras.size() || request > Request::kStop ||
      (request == Request::kStart) == tracer.is_started()) {
    return Error{"the helper does not understand the recorder; install both from one release"};
  }
  if (request == Request::kStart)
    return tracer.Start(settings, pipe.handle(), std::string(AsText(reader.rest())), reply);
  if (request == Request::kSave) return tracer.SaveRing(reply);
  return request == Request::kQuery ? tracer.Query(reply) : tracer.Stop(reply);
}

void AnswerAll(const EtwCalls& calls, const Pipe& pipe) {
  Tracer tracer(calls);
  while (const std::optional<std::string> message = pipe.Receive()) {
    if (IsSigningOut()) return;
    Reply reply;
    if (const Status obeyed = Obey(tracer, pipe, *message, reply); !obeyed)
      reply.error = obeyed.error().message;
    pipe.Send(reply.Encode());
  }
}

}  // namespace

int Serve(const EtwCalls& calls, const std::vector<std::string>& words) {
  constexpr int kWrongUsage = 2;
  const std::optional<DWORD> pid = words.size() == 2 ? ParseNumber<DWORD>(words[1]) : std::nullopt;
  if (!pid) return kWrongUsage;
  // An exception that nothing catches runs no destructors, and those stop the sessions.
  try {
    Result<Pipe> pipe = Pipe::ListenForAnyUser(words[0]);
    if (!pipe || !WaitForRecorder(*pipe, *pid)) return 1;
    WatchForSignOut();
    AnswerAll(calls, *pipe);
    return 0;
  } catch (const std::exception&) {
    return 1;
  }
}

}  // namespace stallscope::record
