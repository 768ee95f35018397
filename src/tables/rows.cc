#include "tables/rows.h"

#include <numeric>
#include <tuple>

#include "tables/columns.h"
#include "tables/scan.h"

namespace stallscope::tables {
namespace {

struct Entry {
  Code key;
  Time start;
  RowRef row;

  bool operator<(const Entry& other) const {
    return std::tie(key, start, row.part, row.row) <
           std::tie(other.key, other.start, other.row.part, other.row.row);
  }
};

// The first `limit` of what it is given, in linear time.
struct Firsts {
  void Add(const Entry& entry) {
    if (last && *last < entry) return;
    entries.push_back(entry);
    if (entries.size() / 8 <= limit) return;
    const auto end = entries.begin() + static_cast<ptrdiff_t>(limit);
    std::nth_element(entries.begin(), end, entries.end());
    last = *end;
    entries.resize(limit);
  }

  size_t limit = 0;
  std::vector<Entry> entries;
  std::optional<Entry> last;
};

// Codes of text are in no order, so each gets its place in the alphabet.
struct Alphabet {
  bool Learn(const TableQuery& query, const TableColumn& column, const Watcher& watcher) {
    TableQuery distinct = query;
    distinct.groups = {&column};
    distinct.measures.clear();
    distinct.sort.reset();
    distinct.descending = distinct.splits_stacks = false;
    const auto pivot = Pivot::Build(distinct, watcher);
    if (!pivot) return false;
    const std::span<const uint32_t> children = pivot->ChildrenOf(Pivot::kRoot);
    std::vector<uint32_t> order(children.begin(), children.end());
    pivot->Sort(order);
    for (const uint32_t node : order) places.Intern(0, pivot->nodes()[node].code);
    return true;
  }

  KeyMap places;
};

void AddRange(TimeRange span, std::vector<TimeRange>& ranges) {
  span.end = std::max(span.end, span.start + 1);
  if (!ranges.empty() && ranges.back().start <= span.start && span.start <= ranges.back().end) {
    ranges.back().Include(span);
  } else {
    ranges.push_back(span);
  }
}

// False if the column does not say whose a row is.
bool AddTask(const TableColumn* column, Code code, Extent& extent) {
  if (column == nullptr || code == kNull || (column->name != "thread" && column->name != "process"))
    return false;
  if (const ThreadId thread = ThreadOfCode(code); thread != kNone<ThreadId>) extent.threads.push_back(thread);
  if (const ProcessId process = ProcessOfCode(code); process != kNone<ProcessId>)
    extent.processes.push_back(process);
  return true;
}

template <typename Id>
void SortOnce(std::vector<Id>& ids) {
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

}  // namespace

std::optional<RowLists> ListRows(const Pivot& pivot, const std::map<uint32_t, size_t>& limits,
                                 const Watcher& watcher) {
  RowLists lists;
  if (limits.empty()) return lists;
  const TableQuery& query = pivot.query();
  const TableColumn* column = query.SortMeasure() == nullptr ? nullptr : query.SortMeasure()->column;
  Alphabet alphabet;
  if (column != nullptr && column->is_text() && !alphabet.Learn(query, *column, watcher)) return std::nullopt;
  std::vector<uint32_t> list_of(pivot.nodes().size(), KeyMap::kAbsent);
  std::vector<Firsts> wanted;
  for (const auto& [node, limit] : limits) {
    list_of[node] = static_cast<uint32_t>(wanted.size());
    wanted.push_back({limit});
  }
  std::vector<std::vector<Firsts>> found(ScannerCount(), wanted);
  const auto collect = [&](size_t worker, const Batch& batch) {
    std::array<uint32_t, kBatchRows> nodes;
    pivot.NodesOf(batch, nodes.data());
    Codes keys{};
    if (column != nullptr) column->read(batch, keys.data());
    for (size_t i = 0; i < batch.rows.size(); ++i) {
      if (list_of[nodes[i]] == KeyMap::kAbsent) continue;
      Code key = alphabet.places.size() == 0 ? keys[i] : alphabet.places.Find(0, keys[i]);
      key = keys[i] == kNull ? INT64_MAX : (query.descending ? ~key : key);
      found[worker][list_of[nodes[i]]].Add({key, batch.spans[i].start, {batch.part, batch.rows[i]}});
    }
  };
  if (!Scan(query, watcher, collect)) return std::nullopt;
  for (const auto& [node, limit] : limits) {
    std::vector<Entry> entries;
    for (const std::vector<Firsts>& each : found)
      entries.insert(entries.end(), each[list_of[node]].entries.begin(), each[list_of[node]].entries.end());
    std::sort(entries.begin(), entries.end());
    std::vector<RowRef>& rows = lists[node];
    for (size_t i = 0; i < std::min(limit, entries.size()); ++i) rows.push_back(entries[i].row);
  }
  return lists;
}

std::vector<TimeRange> Joined(std::vector<TimeRange> spans) {
  std::sort(spans.begin(), spans.end(), [](TimeRange a, TimeRange b) { return a.start < b.start; });
  std::vector<TimeRange> joined;
  for (const TimeRange span : spans) AddRange(span, joined);
  return joined;
}

std::optional<Extent> FindExtent(const Pivot& pivot, const std::vector<uint32_t>& nodes,
                                 const std::vector<RowRef>& rows, const Watcher& watcher) {
  const TableQuery& query = pivot.query();
  const std::vector<Pivot::Node>& tree = pivot.nodes();
  Extent extent;
  std::vector<uint8_t> chosen(tree.size());
  for (uint32_t node : nodes) {
    chosen[node] = 1;
    while (node != Pivot::kRoot && !AddTask(query.groups[tree[node].level], tree[node].code, extent))
      node = tree[node].parent;
  }
  for (size_t node = 1; node < tree.size(); ++node) chosen[node] |= chosen[tree[node].parent];
  std::vector<std::vector<TimeRange>> found(ScannerCount());
  const auto collect = [&](size_t worker, const Batch& batch) {
    std::array<uint32_t, kBatchRows> owners;
    pivot.NodesOf(batch, owners.data());
    for (size_t i = 0; i < batch.rows.size(); ++i) {
      if (chosen[owners[i]] != 0) AddRange(batch.spans[i], found[worker]);
    }
  };
  if (!nodes.empty() && !Scan(query, watcher, collect)) return std::nullopt;
  std::vector<TimeRange> ranges;
  for (const RowRef row : rows) {
    AddRange(query.table->SpanOf(row), ranges);
    for (const TableColumn* column : {query.table->Find("thread"), query.table->Find("process")}) {
      if (column != nullptr && AddTask(column, query.table->Read(*column, row, query.range), extent)) break;
    }
  }
  for (const std::vector<TimeRange>& each : found) ranges.insert(ranges.end(), each.begin(), each.end());
  extent.ranges = Joined(std::move(ranges));
  SortOnce(extent.processes);
  SortOnce(extent.threads);
  return extent;
}

}  // namespace stallscope::tables
