// SQLite's virtual table interface (sqlite.org/vtab.html), over a RowCursor.
#include "query/virtual_table.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <cmath>

namespace stallscope {
namespace {

struct VirtualTable : sqlite3_vtab {
  const SqlTable* table = nullptr;
};

struct Cursor : sqlite3_vtab_cursor {
  std::unique_ptr<RowCursor> rows;
  bool has_row = false;
};

const SqlTable& TableOf(sqlite3_vtab* base) { return *static_cast<VirtualTable*>(base)->table; }

int Connect(sqlite3* database, void* data, int /*count*/, const char* const* /*arguments*/,
            sqlite3_vtab** made, char** /*error*/) {
  const auto* table = static_cast<const SqlTable*>(data);
  const int status = sqlite3_declare_vtab(
      database, fmt::format("CREATE TABLE x({})", fmt::join(table->columns, ", ")).c_str());
  if (status == SQLITE_OK) *made = new VirtualTable{{}, table};
  return status;
}

int Disconnect(sqlite3_vtab* base) {
  delete static_cast<VirtualTable*>(base);
  return SQLITE_OK;
}

std::string PlanByThread(const SqlTable& table, sqlite3_index_info* info) {
  for (int i = 0; i < info->nConstraint && table.open_thread; ++i) {
    const auto& constraint = info->aConstraint[i];
    if (constraint.usable == 0 || constraint.iColumn < 0 || constraint.op != SQLITE_INDEX_CONSTRAINT_EQ)
      continue;
    const std::string& column = table.columns[constraint.iColumn];
    if (!column.starts_with("tid ") && !column.starts_with("thread_id ")) continue;
    info->aConstraintUsage[i].argvIndex = 1;
    return column.starts_with("tid ") ? "t" : "i";
  }
  return {};
}

// The plan is 't' for a tid, 'i' for a thread_id, or else one letter for each bound on the key: '=', '>' or
// '<'. SQLite still checks every row.
int BestIndex(sqlite3_vtab* base, sqlite3_index_info* info) {
  const bool has_exact_key =
      std::any_of(info->aConstraint, info->aConstraint + info->nConstraint, [&](const auto& constraint) {
        return TableOf(base).is_keyed && constraint.usable != 0 && constraint.iColumn == 0 &&
               constraint.op == SQLITE_INDEX_CONSTRAINT_EQ;
      });
  std::string plan = has_exact_key ? "" : PlanByThread(TableOf(base), info);
  const bool by_thread = !plan.empty();
  auto rows = static_cast<double>(TableOf(base).rows) / (by_thread ? 100 : 1);
  for (int i = 0; i < info->nConstraint && TableOf(base).is_keyed && !by_thread; ++i) {
    const auto& constraint = info->aConstraint[i];
    const bool is_lower =
        constraint.op == SQLITE_INDEX_CONSTRAINT_GT || constraint.op == SQLITE_INDEX_CONSTRAINT_GE;
    const bool is_upper =
        constraint.op == SQLITE_INDEX_CONSTRAINT_LT || constraint.op == SQLITE_INDEX_CONSTRAINT_LE;
    const bool is_equal = constraint.op == SQLITE_INDEX_CONSTRAINT_EQ;
    if (constraint.usable == 0 || constraint.iColumn != 0 || !(is_lower || is_upper || is_equal)) continue;
    plan += is_equal ? '=' : (is_lower ? '>' : '<');
    info->aConstraintUsage[i].argvIndex = static_cast<int>(plan.size());
    rows = is_equal ? 1 : rows / 16;
  }
  info->idxStr = sqlite3_mprintf("%s", plan.c_str());
  info->needToFreeIdxStr = 1;
  info->estimatedRows = static_cast<int64_t>(rows) + 1;
  info->estimatedCost = rows + 20;
  return SQLITE_OK;
}

int Next(sqlite3_vtab_cursor* base) {
  auto* cursor = static_cast<Cursor*>(base);
  cursor->has_row = cursor->rows->Next();
  return SQLITE_OK;
}

int Filter(sqlite3_vtab_cursor* base, int /*number*/, const char* plan, int count, sqlite3_value** bounds) {
  if (plan[0] == 't' || plan[0] == 'i') {
    sqlite3_value_numeric_type(bounds[0]);  // Converts text as the comparison will.
    static_cast<Cursor*>(base)->rows =
        TableOf(base->pVtab).open_thread(sqlite3_value_int64(bounds[0]), plan[0] == 't');
    return Next(base);
  }
  TimeRange keys = kAllTime;
  for (int i = 0; i < count; ++i) {
    if (sqlite3_value_type(bounds[i]) == SQLITE_NULL) keys.end = keys.start;
    if (sqlite3_value_type(bounds[i]) != SQLITE_INTEGER && sqlite3_value_type(bounds[i]) != SQLITE_FLOAT)
      continue;
    // One to spare on either side covers a fraction.
    const Time bound = std::clamp<Time>(sqlite3_value_int64(bounds[i]), -kMaxTime, kMaxTime);
    if (plan[i] != '<') keys.start = std::max(keys.start, bound - 1);
    if (plan[i] != '>') keys.end = std::min(keys.end, bound + 2);
  }
  static_cast<Cursor*>(base)->rows = TableOf(base->pVtab).open(keys);
  return Next(base);
}

int GetColumn(sqlite3_vtab_cursor* base, sqlite3_context* context, int column) {
  const Cell value = static_cast<Cursor*>(base)->rows->Get(column);
  if (const auto* integer = std::get_if<int64_t>(&value)) sqlite3_result_int64(context, *integer);
  if (const auto* real = std::get_if<double>(&value)) sqlite3_result_double(context, *real);
  if (const auto* text = std::get_if<std::string>(&value)) {
    sqlite3_result_text64(context, text->data(), text->size(), SQLITE_TRANSIENT,
                          SQLITE_UTF8);  // NOLINT(performance-no-int-to-ptr)
  }
  return SQLITE_OK;
}

constexpr sqlite3_module kModule{
    .xCreate = Connect,
    .xConnect = Connect,
    .xBestIndex = BestIndex,
    .xDisconnect = Disconnect,
    .xDestroy = Disconnect,
    .xOpen = [](sqlite3_vtab*, sqlite3_vtab_cursor** made) { return *made = new Cursor{}, SQLITE_OK; },
    .xClose = [](sqlite3_vtab_cursor* base) { return delete static_cast<Cursor*>(base), SQLITE_OK; },
    .xFilter = Filter,
    .xNext = Next,
    .xEof = [](sqlite3_vtab_cursor* base) { return static_cast<Cursor*>(base)->has_row ? 0 : 1; },
    .xColumn = GetColumn,
    .xRowid = [](sqlite3_vtab_cursor* base,
                 sqlite3_int64* id) { return *id = static_cast<Cursor*>(base)->rows->RowId(), SQLITE_OK; },
};

}  // namespace

bool AddVirtualTable(sqlite3* database, const std::string& name, const SqlTable& table) {
  const std::string module = name + "_module";
  const std::string create = fmt::format("CREATE VIRTUAL TABLE {} USING {}", name, module);
  return sqlite3_create_module(database, module.c_str(), &kModule, const_cast<SqlTable*>(&table)) ==
             SQLITE_OK &&
         sqlite3_exec(database, create.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK;
}

}  // namespace stallscope
