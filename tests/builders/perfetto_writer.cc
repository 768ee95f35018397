#include "builders/perfetto_writer.h"

#include <zlib.h>
#include <zstd.h>

namespace stallscope::builders {

Proto& Proto::Varint(uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  bytes += static_cast<char>(value);
  return *this;
}

Proto& Proto::Fixed(uint32_t field, uint64_t value) {
  Varint(field << 3 | 1).bytes += ByteWriter().U64(value).bytes;
  return *this;
}

Proto& Proto::Text(uint32_t field, std::string_view text) {
  Varint(field << 3 | 2).Varint(text.size()).bytes += text;
  return *this;
}

Proto& Proto::Packed(uint32_t field, const std::vector<int64_t>& values) {
  Proto list;
  for (const int64_t value : values) list.Varint(value);
  return Sub(field, list);
}

namespace packets {
namespace {

Proto Entry(uint64_t iid, std::string_view text) { return Proto().Int(1, iid).Text(2, text); }
std::string CommOf(int32_t tid) { return tid == 0 ? "swapper" : "t" + std::to_string(tid); }

}  // namespace

std::string FileOf(const std::vector<Proto>& packets) {
  Proto file;
  for (const Proto& packet : packets) file.Sub(1, packet);
  return file.bytes;
}

Proto Deflated(const std::vector<Proto>& packets) {
  const std::string plain = FileOf(packets);
  uLongf size = compressBound(plain.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(plain.data()),
           plain.size());
  return Proto().Text(50, packed.substr(0, size));
}

Proto ZstdCompressed(const std::vector<Proto>& packets) {
  const std::string plain = FileOf(packets);
  std::string packed(ZSTD_compressBound(plain.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), 1));
  return Proto().Text(133, packed);
}

Proto SynchronizationMarker() {
  return Proto().Int(10, 1).Text(36, "\x82\x47\x7a\x76\xb2\x8d\x42\xba\x81\xdc\x33\x32\x6d\x57\xa0\x79");
}

Proto KernelEvent(Time ts, int32_t tid, uint32_t field, const Proto& payload) {
  return Proto().Int(1, ts).Int(2, tid).Sub(field, payload);
}

Proto Switch(Time ts, int32_t prev, int64_t state, int32_t next) {
  return KernelEvent(ts, prev, 4,
                     Proto()
                         .Text(1, CommOf(prev))
                         .Int(2, prev)
                         .Int(3, 120)
                         .Int(4, state)
                         .Text(5, CommOf(next))
                         .Int(6, next)
                         .Int(7, 120));
}

Proto Waking(Time ts, int32_t waker, int32_t target, int32_t cpu) {
  return KernelEvent(ts, waker, 20, Proto().Text(1, CommOf(target)).Int(2, target).Int(3, 120).Int(5, cpu));
}

Proto Print(Time ts, int32_t tid, const std::string& text) {
  return KernelEvent(ts, tid, 3, Proto().Text(2, text + "\n"));
}

Proto Bundle(uint32_t cpu, const std::vector<Proto>& events, Proto more) {
  more.Int(1, cpu);
  for (const Proto& event : events) more.Sub(2, event);
  return Proto().Sub(1, more).Int(10, 2);
}

Proto ThreadTrack(uint64_t uuid, int32_t pid, int32_t tid, const std::string& name) {
  return Proto().Sub(60, Proto().Int(1, uuid).Sub(4, Proto().Int(1, pid).Int(2, tid).Text(5, name)));
}

Proto TrackEvent(Time ts, uint64_t track, int type, const std::string& name, Proto more) {
  if (!name.empty()) more.Text(23, name);
  return Proto().Int(8, ts).Sub(11, more.Int(9, type).Int(11, track)).Int(10, 3);
}

Proto Snapshot(const std::vector<std::pair<int, Time>>& readings) {
  Proto snapshot;
  for (const auto& [clock, ts] : readings) snapshot.Sub(1, Proto().Int(1, clock).Int(2, ts));
  return Proto().Sub(6, snapshot).Int(10, 1);
}

// clang-format off
std::vector<Proto> CompactScheduling() {
  const Proto first = Proto().Text(5, "main").Text(5, "worker").Text(5, "swapper")
      .Packed(1, {1000, 1000}).Packed(2, {0, 1}).Packed(3, {10, 11}).Packed(4, {120, 110}).Packed(6, {0, 1})
      .Packed(7, {900, 600}).Packed(8, {10, 11}).Packed(9, {0, 0}).Packed(10, {120, 110}).Packed(11, {0, 1}).Packed(12, {9, 1});
  const Proto second = Proto().Text(5, "main").Text(5, "swapper")
      .Packed(1, {5000, 1000, 2000, 1000}).Packed(2, {0x100, 2, 0, 1}).Packed(3, {10, 0, 10, 0}).Packed(4, {120, 120, 120, 120})
      .Packed(6, {0, 1, 0, 1})
      .Packed(7, {4000, 3500}).Packed(8, {10, 10}).Packed(9, {0, 0}).Packed(10, {120, 120}).Packed(11, {0, 0});
  const Proto request = Proto().Int(1, 0x10305).Int(2, 80).Int(3, 8).Text(5, "R");
  const Proto tree = Proto().Sub(1, Proto().Int(1, 10).Int(2, 1).Text(3, "/usr/bin/game").Text(3, "--fast"))
      .Sub(2, Proto().Int(1, 11).Text(2, "stale").Int(3, 10)).Sub(2, Proto().Int(1, 12).Text(2, "asleep").Int(3, 10));
  return {Proto().Sub(45, Proto().Sub(1, Proto().Text(1, "Linux").Text(3, "6.1.0").Text(4, "aarch64"))).Int(10, 1),
          Bundle(0, {Print(1100, 10, "B|10|Frame")}, Proto().Sub(4, first)),
          Bundle(0, {KernelEvent(2500, 11, 331, Proto().Int(1, 1).Text(2, "driver").Int(3, 11)),
                     KernelEvent(2600, 11, 331, Proto().Int(1, 2).Int(3, 11)),
                     KernelEvent(2700, 11, 327, Proto().Text(1, "mali_job").Sub(2, Proto().Text(1, "slot").Int(4, -2))),
                     KernelEvent(5900, 10, 45, request),
                     KernelEvent(7400, 0, 36, Proto().Int(1, 30).Text(2, "nvme")), KernelEvent(7450, 0, 125, request),
                     KernelEvent(7600, 0, 37, Proto().Int(1, 30).Int(2, 1)), Print(8900, 10, "E|10")},
                 Proto().Sub(4, second)),
          Proto().Int(8, 3000).Sub(2, tree).Int(10, 4)};
}

std::vector<Proto> ChromeSequence() {
  const auto event = [](Time delta, const Proto& content, const Proto& interned = {}) {
    return Proto().Int(13, 2).Int(8, delta).Sub(11, content).Sub(12, interned).Int(10, 7);
  };
  const auto legacy = [](char phase, const std::string& name) {
    return Proto().Text(23, name).Int(11, 0).Sub(6, Proto().Int(2, phase).Int(10, 77).Int(3, 4));
  };
  const Proto clocks = Proto().Sub(1, Proto().Int(1, 3).Int(2, 100'000))
      .Sub(1, Proto().Int(1, 65).Int(2, 50).Int(3, 1).Int(4, 1000));
  return {Snapshot({{6, 1'000'000}, {3, 0}}),
          Proto().Int(13, 1).Sub(59, Proto().Int(58, 65).Sub(11, Proto().Int(11, 1).Int(31, 3))).Sub(6, clocks).Int(10, 7).Int(42, 1),
          ThreadTrack(1, 20, 21, "A name of more than 15 bytes"),
          Proto().Sub(60, Proto().Int(1, 2).Sub(3, Proto().Int(1, 20).Text(6, "Browser"))),
          Proto().Sub(60, Proto().Int(1, 3).Int(5, 2).Text(2, "bytes").Sub(8, Proto().Int(4, 10).Int(5, 1))),
          Proto().Sub(60, Proto().Int(1, 4).Int(5, 2).Text(2, "Network")),
          event(1, Proto().Int(9, 1).Int(10, 1).Int(3, 1).Int(12, 2).Sub(4, Proto().Int(1, 1).Int(4, -5)),
                Proto().Sub(2, Entry(1, "Task")).Sub(1, Entry(1, "toplevel")).Sub(3, Entry(1, "delay"))),
          event(1, legacy('X', "Whole")), event(1, legacy('b', "Load")),
          event(1, Proto().Int(9, 1).Text(23, "Fetch").Int(11, 4)),
          event(1, Proto().Int(9, 3).Text(23, "Post").Fixed(47, 9)),
          event(5, Proto().Int(9, 2).Int(12, 3)), event(1, legacy('e', "")), event(1, Proto().Int(9, 2).Int(11, 4)),
          event(1, legacy('C', "queue").Sub(4, Proto().Text(10, "depth").Real(5, 1.5))),
          ThreadTrack(5, 30, 21, "Sandboxed"),
          TrackEvent(1'120'000, 5, 1, "Reply", Proto().Fixed(48, 9)), TrackEvent(1'125'000, 5, 2)};
}

std::vector<Proto> Samples() {
  const Proto interned = Proto().Sub(5, Entry(1, "main")).Sub(5, Entry(2, "schedule")).Sub(5, Entry(3, "do_idle"))
      .Sub(17, Entry(1, "system")).Sub(17, Entry(2, "libgame.so")).Sub(17, Entry(3, "kernel")).Sub(16, Entry(1, "\xab\x01"))
      .Sub(19, Proto().Int(1, 1).Int(2, 1).Int(4, 0x7000'0000).Int(6, 0x1000).Int(7, 1).Int(7, 2)).Sub(19, Proto().Int(1, 2).Int(7, 3))
      .Sub(6, Proto().Int(1, 1).Int(2, 1).Int(3, 1).Int(4, 0x1100)).Sub(6, Proto().Int(1, 2).Int(3, 1).Int(4, 0x1200))
      .Sub(6, Proto().Int(1, 3).Int(2, 2).Int(3, 2)).Sub(6, Proto().Int(1, 4).Int(2, 3).Int(3, 2))
      .Sub(6, Proto().Int(1, 5).Int(3, 1).Int(4, 0x1300))
      .Sub(7, Proto().Int(1, 1).Int(2, 1).Int(2, 2)).Sub(7, Proto().Int(1, 2).Packed(2, {1, 5, 4, 3}));
  const auto sample = [](Time ts, const Proto& more) {
    return Proto().Int(8, ts).Sub(66, Proto(more).Int(1, 1).Int(2, 40).Int(3, 41)).Int(10, 8).Int(13, 2);
  };
  return {Snapshot({{6, 10'000}, {5, 1000}}), Snapshot({{6, 900'000'000}, {5, 5000}}),
          Proto().Int(13, 1).Sub(59, Proto().Int(58, 5)).Sub(12, interned).Int(10, 8),
          sample(2000, Proto().Int(4, 1)), sample(6000, Proto().Int(4, 2)), sample(7000, Proto().Int(17, 3)),
          Proto().Sub(61, Proto().Text(1, "/system/libgame.so").Text(2, "\xab\x01").Sub(3, Proto().Int(1, 0x1300)
              .Sub(2, Proto().Text(1, "Inlined")).Sub(2, Proto().Text(1, "Update"))))};
}

std::vector<Proto> GpuStages() {
  const Proto specifications = Proto().Sub(1, Proto().Int(1, 5).Int(2, 42)).Sub(2, Proto().Text(1, "graphics"))
      .Sub(3, Proto().Text(1, "binning")).Sub(3, Proto().Text(1, "render"));
  return {Proto().Int(8, 0).Sub(53, Proto().Sub(7, specifications)).Int(10, 9),
          Proto().Int(8, 0).Sub(52, Proto().Sub(1, Proto().Sub(1, Proto().Int(1, 6).Text(2, "GPU % Busy")))).Int(10, 9),
          Proto().Int(8, 500).Sub(53, Proto().Int(1, 1).Int(2, 100).Int(3, 0).Int(4, 0).Int(5, 5)).Int(10, 9),
          Proto().Int(8, 600).Sub(53, Proto().Int(1, 2).Int(2, 300).Int(3, 0).Int(4, 1).Int(5, 5).Int(18, 1)).Int(10, 9),
          Proto().Int(8, 700).Sub(52, Proto().Sub(2, Proto().Int(1, 6).Real(3, 12.5)).Sub(2, Proto().Int(1, 7).Int(2, -3))).Int(10, 9)};
}

// One frame every 10 ms. The sixth takes two refreshes more, and the eleventh comes after a pause.
std::vector<Proto> FrameTimeline() {
  std::vector<Proto> all;
  const auto add = [&](TimeRange range, uint32_t kind, Proto start) {
    const auto cookie = static_cast<int64_t>(all.size());
    all.push_back(Proto().Int(8, range.start).Sub(76, Proto().Sub(kind, start.Int(1, cookie))).Int(10, 5));
    all.push_back(Proto().Int(8, range.end).Sub(76, Proto().Sub(5, Proto().Int(1, cookie))).Int(10, 5));
  };
  constexpr Duration kMs = kMillisecond;
  Time asked = 100 * kMs;
  for (int frame = 0; frame < 14; ++frame) {
    const Duration delay = frame == 5 ? 20 * kMs : 0;
    if (frame == 10) asked += 500 * kMs;
    const Proto surface = Proto().Int(2, 100 + frame).Int(3, 200 + frame).Int(4, 50).Text(5, "Activity");
    add({asked, asked + 10 * kMs}, 3, surface);
    add({asked, asked + 4 * kMs + delay}, 4, Proto(surface).Int(6, delay > 0 ? 2 : 1).Int(9, delay > 0 ? 64 : 1));
    add({asked + 10 * kMs + delay, asked + 20 * kMs + delay}, 2, Proto().Int(2, 200 + frame).Int(3, 60).Int(4, 1).Int(7, 1));
    all.push_back(Bundle(0, {Print(asked + kMs, 51, "B|50|DrawFrames " + std::to_string(100 + frame)), Print(asked + 2 * kMs, 51, "E|50")}));
    asked += 10 * kMs + delay;
  }
  return all;
}
// clang-format on

}  // namespace packets
}  // namespace stallscope::builders
