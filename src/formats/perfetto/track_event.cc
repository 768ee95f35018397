#include "formats/perfetto/track_event.h"

#include "base/text.h"
#include "formats/perfetto/field_numbers.h"

namespace stallscope::perfetto {
namespace {

constexpr int kDeepestNesting = 32;

void ReadLegacyPart(Bytes bytes, const SequenceState& state, TrackEvent& event) {
  ForEachField(bytes, [&](const WireField& field) {
    // clang-format off
    switch (field.number) {
      case legacy::kNameIid: event.name = state.Find(interned::kEventNames, field.value).text; break;
      case legacy::kPhase:
        event.is_legacy = event.phase == 0;
        if (event.is_legacy) event.phase = static_cast<char>(field.value);
        break;
      case legacy::kMicroseconds:
        event.duration = std::clamp<int64_t>(field.Signed(), 0, kMaxTime / kMicrosecond) * kMicrosecond;
        break;
      case legacy::kUnscopedId:
      case legacy::kGlobalId: event.has_global_id = true; [[fallthrough]];
      case legacy::kLocalId: event.id = field.value; break;
      case legacy::kBindId: event.has_flows = true; break;
      case legacy::kScope: event.scope = field.Text(); break;
      case legacy::kPid: event.pid = field.Id(); break;
      case legacy::kTid: event.tid = field.Id(); break;
      default: break;
    }
    // clang-format on
  });
}

// The older form of a structure: 1 type, 2 keys, 3 their values, 4 items, then an integer, a double, a
// boolean and a text.
decltype(Field::value) DecodeNestedValue(Bytes bytes, int depth) {
  Field::Group group;
  std::optional<decltype(Field::value)> plain;
  std::vector<std::string> keys;
  ForEachField(bytes, [&](const WireField& field) {
    if (field.number == 2) keys.push_back(ValidUtf8(field.Text()));
    if ((field.number == 3 || field.number == 4) && depth < kDeepestNesting)
      group.items.push_back({{}, DecodeNestedValue(field.bytes, depth + 1)});
    group.is_array = group.is_array || field.number == 4;
    if (field.number == 5) plain = field.Signed();
    if (field.number == 6) plain = field.Real();
    if (field.number == 7) plain = field.value != 0;
    if (field.number == 8) plain = ValidUtf8(field.Text());
  });
  for (size_t i = 0; i < std::min(keys.size(), group.items.size()); ++i) group.items[i].name = keys[i];
  if (plain) return *plain;
  return group;
}

Field DecodeAnnotation(Bytes bytes, const SequenceState& state, int depth) {
  Field decoded;
  Field::Group group;
  ForEachField(bytes, [&](const WireField& field) {
    using namespace annotation;
    // clang-format off
    switch (field.number) {
      case kNameIid: decoded.name = ValidUtf8(state.Find(interned::kAnnotationNames, field.value).text); break;
      case kName: decoded.name = ValidUtf8(field.Text()); break;
      case kBool: decoded.value = field.value != 0; break;
      case kUnsigned: decoded.value = field.value; break;
      case kSigned: decoded.value = field.Signed(); break;
      case kReal: decoded.value = field.Real(); break;
      case kPointer: decoded.value = Field::Address{field.value}; break;
      case kText:
      case kJson: decoded.value = ValidUtf8(field.Text()); break;
      case kTextIid: decoded.value = ValidUtf8(state.Find(interned::kAnnotationTexts, field.value).text); break;
      case kNested: decoded.value = DecodeNestedValue(field.bytes, depth); break;
      case kEntry:
      case kItem:
        group.is_array = field.number == kItem;
        if (depth < kDeepestNesting) group.items.push_back(DecodeAnnotation(field.bytes, state, depth + 1));
        break;
      default: break;
    }
    // clang-format on
  });
  if (!group.items.empty()) decoded.value = std::move(group);
  return decoded;
}

}  // namespace

const TrackInfo* OwnerOfTrack(const Capture& capture, uint64_t uuid) {
  for (int step = 0; step < kDeepestNesting && uuid != 0; ++step) {
    const auto found = capture.tracks.find(uuid);
    if (found == capture.tracks.end()) break;
    if (found->second.pid != -1 || found->second.tid != -1) return &found->second;
    uuid = found->second.parent;
  }
  return nullptr;
}

TrackEvent ReadTrackEvent(const Capture& capture, const Record& record) {
  const SequenceState& state = capture.StateOf(record);
  TrackEvent event{.track = state.default_track};
  bool names_track = false;
  Bytes legacy_part;
  ForEachField(record.bytes(), [&](const WireField& field) {
    using namespace track_event;
    // clang-format off
    switch (field.number) {
      case kType: event.phase = field.value <= kCounter ? "\0BEiC"[field.value] : '?'; break;
      case kName: event.name = field.Text(); break;
      case kNameIid: event.name = state.Find(interned::kEventNames, field.value).text; break;
      case kCategory: if (event.category.empty()) event.category = field.Text(); break;
      case kCategoryIid:
        if (event.category.empty()) event.category = state.Find(interned::kCategories, field.value).text;
        break;
      case kTrack: event.track = field.value; names_track = true; break;
      case kValue: event.value = static_cast<double>(field.Signed()); break;
      case kRealValue: event.value = field.Real(); break;
      case kLegacy: legacy_part = field.bytes; break;
      case kAnnotation: event.has_annotations = true; break;
      case kExtraValue:
      case kExtraRealValue: event.has_extra_counters = true; break;
      case kOldFlow:
      case kOldEndingFlow:
      case kFlow:
      case kEndingFlow: event.has_flows = true; break;
      default: break;
    }
    // clang-format on
  });
  event.pid = state.pid;
  event.tid = state.tid;
  const TrackInfo* owner = OwnerOfTrack(capture, event.track);
  const TrackInfo* writer =
      event.track == state.default_track ? owner : OwnerOfTrack(capture, state.default_track);
  if (writer != nullptr) std::tie(event.pid, event.tid) = std::pair(writer->pid, writer->tid);
  if (owner != nullptr && (owner->tid != -1 || owner->pid != event.pid))
    std::tie(event.pid, event.tid) = std::pair(owner->pid, owner->tid);
  ReadLegacyPart(legacy_part, state, event);
  // Legacy events name track 0 to say that their phase decides.
  const bool is_threads_track =
      owner != nullptr && owner->tid != -1 && owner == &capture.tracks.at(event.track);
  event.is_on_thread =
      event.tid != -1 && (event.track == 0 ? event.is_legacy || !names_track : is_threads_track);
  return event;
}

Fields ReadAnnotations(const Capture& capture, const Record& record) {
  Fields fields;
  ForEachField(record.bytes(), track_event::kAnnotation, [&](const WireField& field) {
    fields.push_back(DecodeAnnotation(field.bytes, capture.StateOf(record), 0));
  });
  return fields;
}

std::vector<std::pair<uint64_t, double>> ReadExtraCounters(const Capture& capture, const Record& record) {
  using namespace track_event;
  std::vector<std::pair<uint64_t, double>> counters;
  for (const bool is_real : {false, true}) {
    std::vector<uint64_t> values;
    std::vector<uint64_t> tracks;
    ForEachField(record.bytes(), is_real ? kExtraRealValue : kExtraValue,
                 [&](const WireField& field) { (is_real ? AppendFixed64s : AppendVarints)(field, values); });
    for (const Bytes message : {record.bytes(), capture.StateOf(record).event_defaults}) {
      if (!tracks.empty() || values.empty()) break;
      ForEachField(message, is_real ? kExtraRealTrack : kExtraTrack,
                   [&](const WireField& field) { AppendVarints(field, tracks); });
    }
    for (size_t i = 0; i < std::min(values.size(), tracks.size()); ++i) {
      counters.emplace_back(tracks[i], is_real ? std::bit_cast<double>(values[i])
                                               : static_cast<double>(static_cast<int64_t>(values[i])));
    }
  }
  return counters;
}

}  // namespace stallscope::perfetto
