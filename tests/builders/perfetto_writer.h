// Perfetto's packets, written by their numbers in its .proto files.
#pragma once

#include <string>
#include <vector>

#include "base/time.h"
#include "builders/byte_writer.h"

namespace stallscope::builders {

class Proto {
 public:
  Proto& Int(uint32_t field, int64_t value) { return Varint(field << 3).Varint(value); }
  Proto& Fixed(uint32_t field, uint64_t value);
  Proto& Real(uint32_t field, double value) { return Fixed(field, std::bit_cast<uint64_t>(value)); }
  Proto& Text(uint32_t field, std::string_view text);
  Proto& Sub(uint32_t field, const Proto& message) { return Text(field, message.bytes); }
  Proto& Packed(uint32_t field, const std::vector<int64_t>& values);

  std::string bytes;

 private:
  Proto& Varint(uint64_t value);
};

namespace packets {

std::string FileOf(const std::vector<Proto>& packets);
// One packet that holds them all.
Proto Deflated(const std::vector<Proto>& packets);
Proto ZstdCompressed(const std::vector<Proto>& packets);
Proto SynchronizationMarker();

Proto KernelEvent(Time ts, int32_t tid, uint32_t field, const Proto& payload);
// A thread's name is "t" and its number.
Proto Switch(Time ts, int32_t prev, int64_t state, int32_t next);
Proto Waking(Time ts, int32_t waker, int32_t target, int32_t cpu);
Proto Print(Time ts, int32_t tid, const std::string& text);
// `more` has the bundle's other fields.
Proto Bundle(uint32_t cpu, const std::vector<Proto>& events, Proto more = {});

Proto ThreadTrack(uint64_t uuid, int32_t pid, int32_t tid, const std::string& name);
// `type` is 1 for a begin, 2 for an end, 3 for an instant and 4 for a counter.
Proto TrackEvent(Time ts, uint64_t track, int type, const std::string& name = {}, Proto more = {});
// Pairs of a clock and its reading.
Proto Snapshot(const std::vector<std::pair<int, Time>>& readings);

// Between them they have every kind of packet that is read. import/perfetto/perfetto_test.cc says what they
// mean.
std::vector<Proto> CompactScheduling();
std::vector<Proto> ChromeSequence();
std::vector<Proto> Samples();
std::vector<Proto> GpuStages();
std::vector<Proto> FrameTimeline();

}  // namespace packets
}  // namespace stallscope::builders
