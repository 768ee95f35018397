#include "record/helper/answers.h"

#include <bpf/libbpf.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "record/linux/process_files.h"

namespace stallscope::record {
namespace {

void Reply(const Descriptor& socket, const Received& received, KernelPrograms& programs, UserProbes& probes,
           Governor& governor) {
  ByteReader reader(AsBytes(received.message));
  const auto question = reader.Read<Question>();
  const auto answer = [&](bool is_done, int attached = -1, uint64_t value = 0) {
    std::string bytes;
    Append(bytes, Answer{is_done ? 0 : errno, value});
    Send(socket, bytes, attached);
  };
  const auto give = [&](const Descriptor& opened) { answer(static_cast<bool>(opened), opened.get()); };
  errno = EOPNOTSUPP;
  switch (question.ask) {
    case Ask::kCaptures:
      return answer(programs.is_loaded(), programs.MapNamed("captures"), programs.ring_bytes());
    case Ask::kFollow:
      programs.Follow(question.pid);
      return answer(true, -1, probes.are_cheap_to_remove() ? 1 : 0);
    case Ask::kPlaceProbes: {
      std::vector<Placement> placements;
      while (reader.remaining() >= sizeof(Placement)) placements.push_back(reader.Read<Placement>());
      return answer(probes.Place(question, received.attached, placements));
    }
    case Ask::kRemoveProbes:
      probes.Remove(question.pid, question.function);
      return answer(true);
    case Ask::kForget:
      probes.Remove(question.pid, {});
      return answer(true);
    case Ask::kMappedFile:
      return give(OpenMapping(question.pid, question.start, question.end));
    case Ask::kMarkerSocket:
      return give(ListenForMarkersBeside(question.pid));
    case Ask::kMarkerMemory:
      return give(OpenMarkerMemory(question.pid));
    case Ask::kHurry:
      governor.Hurry();
      return answer(true);
  }
}

void AnswerAll(const Descriptor& socket, KernelPrograms& programs, UserProbes& probes, Governor& governor) {
  const auto drop = [](void* from, void* function, size_t) {
    static_cast<UserProbes*>(from)->Remove({}, *static_cast<uint32_t*>(function));
    return 0;
  };
  const int too_often = programs.MapNamed("too_often");
  const std::unique_ptr<ring_buffer, void (*)(ring_buffer*)> dropped(
      ring_buffer__new(too_often, drop, &probes, nullptr), ring_buffer__free);
  while (true) {
    pollfd awaited[] = {{socket.get(), POLLIN, 0}, {dropped ? too_often : -1, POLLIN, 0}};
    poll(awaited, 2, -1);
    if (awaited[1].revents != 0) ring_buffer__consume(dropped.get());
    if (awaited[0].revents == 0) continue;
    const std::optional<Received> received = Receive(socket);
    if (!received) return;
    Reply(socket, *received, programs, probes, governor);
  }
}

}  // namespace

Answers::Answers(const Descriptor& socket, KernelPrograms& programs, Governor& governor)
    : socket_(socket),
      probes_(programs.ProgramNamed("OnSingleProbe"), programs.ProgramNamed("OnMultiProbe")),
      answering_(std::async(std::launch::async, AnswerAll, std::cref(socket), std::ref(programs),
                            std::ref(probes_), std::ref(governor))) {}

Answers::~Answers() { shutdown(socket_.get(), SHUT_RD); }

}  // namespace stallscope::record
