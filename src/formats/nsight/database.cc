#include "formats/nsight/database.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <cmath>

#include "base/text.h"

namespace stallscope::nsight {
namespace {

// Places in the header, from "Database File Format" at sqlite.org.
constexpr size_t kSqliteHeaderBytes = 100;
constexpr size_t kPageSizeAt = 16;
constexpr size_t kJournalModeAt = 18;  // Two bytes; 2 stands for a write-ahead log.
constexpr size_t kPageCountAt = 28;

constexpr int kLongestCell = 64 << 20;
constexpr size_t kSmallestRow = 4;

std::string_view TextOfCell(sqlite3_stmt* statement, int column) {
  const uint8_t* const text = sqlite3_column_text(statement, column);
  return text == nullptr ? "" : AsText({text, static_cast<size_t>(sqlite3_column_bytes(statement, column))});
}

}  // namespace

bool IsSqlite(Bytes bytes) { return AsText(bytes).starts_with(std::string_view("SQLite format 3\0", 16)); }

int64_t Row::id() const { return sqlite3_column_int64(statement_, 0); }

int Row::Find(std::string_view column) const {
  const auto known = std::ranges::find(found_, column, &std::pair<std::string_view, int>::first);
  if (known != found_.end()) return known->second;
  int index = sqlite3_column_count(statement_) - 1;
  while (index >= 0 && column != sqlite3_column_name(statement_, index)) --index;
  return found_.emplace_back(column, index).second;
}

std::optional<int64_t> Row::Number(std::string_view column) const {
  const int index = Find(column);
  if (index < 0 || sqlite3_column_type(statement_, index) != SQLITE_INTEGER) return std::nullopt;
  return sqlite3_column_int64(statement_, index);
}

std::optional<std::string_view> Row::Text(std::string_view column) const {
  const int index = Find(column);
  if (index < 0 || sqlite3_column_type(statement_, index) != SQLITE_TEXT) return std::nullopt;
  return TextOfCell(statement_, index);
}

Fields Row::AllCells() const {
  Fields cells;
  for (int index = 0; index < sqlite3_column_count(statement_); ++index) {
    const int type = sqlite3_column_type(statement_, index);
    if (type == SQLITE_NULL) continue;
    Field& cell = cells.emplace_back(Field{ValidUtf8(sqlite3_column_name(statement_, index))});
    if (type == SQLITE_INTEGER) {
      cell.value = int64_t{sqlite3_column_int64(statement_, index)};
    } else if (type == SQLITE_FLOAT && std::isfinite(sqlite3_column_double(statement_, index))) {
      cell.value = sqlite3_column_double(statement_, index);
    } else {
      const std::string_view text = TextOfCell(statement_, index);
      cell.value = type == SQLITE_BLOB ? Hex(AsBytes(text)) : ValidUtf8(text);
    }
  }
  return cells;
}

Result<std::unique_ptr<Database>> Database::Open(InputFile file, Problems& problems) {
  Bytes bytes = file.bytes;
  if (bytes.size() < kSqliteHeaderBytes)
    return Error{"it is a SQLite database that is cut off in its header"};
  const uint64_t stated_page = Load<uint16_t>(&bytes[kPageSizeAt], true);
  const uint64_t page = stated_page == 1 ? 65536 : std::max<uint64_t>(stated_page, 1);
  const uint64_t whole = page * Load<uint32_t>(&bytes[kPageCountAt], true);
  const std::string cut = fmt::format("the file ends at byte {} of {}", bytes.size(), whole);
  if (bytes.size() < whole) problems.Add("truncated", cut + "; the rows before that are loaded");
  const bool is_cut = bytes.size() < whole;
  bytes = bytes.first(bytes.size() - bytes.size() % page);

  std::unique_ptr<Database> database(new Database(std::move(file)));
  if (!bytes.empty() && Slice(bytes, kJournalModeAt, 2).size() == 2 && bytes[kJournalModeAt + 1] == 2) {
    // A database in memory can have no log.
    database->copy_ = AsText(bytes);
    database->copy_.replace(kJournalModeAt, 2, "\1\1");
    bytes = AsBytes(database->copy_);
  }
  sqlite3*& handle = database->handle_;
  if (sqlite3_open(":memory:", &handle) != SQLITE_OK) return Error{"SQLite could not be started"};
  sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, kLongestCell);
  for (const int option :
       {SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER, SQLITE_DBCONFIG_TRUSTED_SCHEMA})
    sqlite3_db_config(handle, option, 0, nullptr);
  sqlite3_drop_modules(handle, nullptr);
  sqlite3_deserialize(handle, "main", const_cast<uint8_t*>(bytes.data()), std::ssize(bytes),
                      std::ssize(bytes), SQLITE_DESERIALIZE_READONLY);
  // Only so does SQLite open a file that is shorter than its header says. Nothing can be written all the
  // same.
  sqlite3_db_config(handle, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, nullptr);
  sqlite3_exec(handle, "PRAGMA cell_size_check = ON", nullptr, nullptr, nullptr);
  const bool is_read =
      database->Run("SELECT name FROM sqlite_master WHERE type = 'table'", [&](const Row& row) {
        database->tables_.emplace(row.Text("name").value_or(""));
        return true;
      });
  if (database->Has("StringIds")) return database;
  if (is_cut) return Error{fmt::format("it is a SQLite database, but {}, before its list of tables", cut)};
  return Error{is_read ? "it is a SQLite database, but no export of Nsight Systems: it has no table StringIds"
                       : fmt::format("it is a damaged SQLite database: {}", sqlite3_errmsg(handle))};
}

Database::~Database() { sqlite3_close(handle_); }

bool Database::Run(const std::string& sql, const std::function<bool(const Row&)>& visit) const {
  const std::lock_guard lock(mutex_);
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v2(handle_, sql.c_str(), -1, &prepared, nullptr) != SQLITE_OK) return false;
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement(prepared, sqlite3_finalize);
  const Row row(prepared);
  // Damaged pages can lead to the same rows again and again.
  for (size_t left = file_.bytes.size() / kSmallestRow; left > 0; --left) {
    const int step = sqlite3_step(prepared);
    if (step != SQLITE_ROW) return step == SQLITE_DONE;
    if (!visit(row)) return true;
  }
  return false;
}

void Database::ForEachRow(std::string_view table, std::initializer_list<std::string_view> columns,
                          Problems& problems, const std::function<bool(const Row&)>& visit) const {
  if (!Has(table)) return;
  std::string list = "rowid AS row";
  // Versions differ in their columns. A computed one could take any time, and this leaves those out.
  Run(fmt::format("PRAGMA table_info({})", table), [&](const Row& row) {
    const auto* const column = std::ranges::find(columns, row.Text("name"));
    if (column != columns.end()) list += fmt::format(", [{0}] AS [{0}]", *column);
    return true;
  });
  size_t count = 0;
  const auto counted = [&](const Row& row) { return ++count > 0 && visit(row); };
  if (!Run(fmt::format("SELECT {} FROM {} NOT INDEXED", list, table), counted))
    problems.Add("damaged_tables", fmt::format("the table {} cannot be read past its row {}", table, count));
}

Fields Database::CellsOf(std::string_view table, int64_t row) const {
  Fields cells;
  Run(fmt::format("SELECT * FROM {} WHERE rowid = {}", table, row), [&](const Row& found) {
    cells = found.AllCells();
    return false;
  });
  return cells;
}

}  // namespace stallscope::nsight
