#include "record/windows/helper/serve.h"

#include "base/text.h"
#include "record/windows/helper/tracer.h"
#include "record/windows/pipe.h"

namespace stallscope::record {
namespace {

Status Obey(Tracer& tracer, std::string_view message, Reply& reply) {
  ByteReader reader(AsBytes(message));
  const auto request = reader.Read<Request>();
  const Settings settings = request == Request::kStart ? reader.Read<Settings>() : Settings{};
  const std::string path(AsText(reader.rest()));
  if (!reader.ok() || settings.extra_count > settings.extras.size() || request > Request::kStop ||
      (request == Request::kStart) == tracer.is_started()) {
    return Error{"the helper does not understand the recorder; install both from one release"};
  }
  if (request == Request::kStart) return tracer.Start(settings, path, reply);
  if (request == Request::kSave) return tracer.SaveRing(path, reply);
  return request == Request::kQuery ? tracer.Query(reply) : tracer.Stop(reply);
}

}  // namespace

int Serve(const EtwCalls& calls, const std::vector<std::string>& words) {
  constexpr int kWrongUsage = 2;
  if (words.size() != 2) return kWrongUsage;
  const std::optional<Pipe> pipe = Pipe::Connect(words[0]);
  if (!pipe || ParseNumber<DWORD>(words[1]) != pipe->ServerPid()) return 1;
  Tracer tracer(calls);
  while (const std::optional<std::string> message = pipe->Receive()) {
    Reply reply;
    if (const Status obeyed = Obey(tracer, *message, reply); !obeyed) reply.error = obeyed.error().message;
    pipe->Send(reply.Encode());
  }
  return 0;
}

}  // namespace stallscope::record
