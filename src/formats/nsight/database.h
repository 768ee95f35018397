// The SQLite file that "nsys export --type sqlite" writes, read in place. Only stored tables are read: no
// view, trigger or virtual table of the file's ever runs. Any thread may call.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "base/field.h"
#include "base/mapped_file.h"
#include "base/problems.h"

struct sqlite3;
struct sqlite3_stmt;

namespace stallscope::nsight {

bool IsSqlite(Bytes bytes);

class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  int64_t id() const;
  // Nothing if the table has no such column, or the cell is of another type.
  std::optional<int64_t> Number(std::string_view column) const;
  std::optional<std::string_view> Text(std::string_view column) const;
  Fields AllCells() const;

 private:
  int Find(std::string_view column) const;

  sqlite3_stmt* statement_;
  mutable std::vector<std::pair<std::string_view, int>> found_;
};

class Database {
 public:
  // A cut file gives a problem, and whatever rows it still has.
  static Result<std::unique_ptr<Database>> Open(InputFile file, Problems& problems);
  Database(const Database&) = delete;
  ~Database();

  bool Has(std::string_view table) const { return tables_.contains(table); }
  // `columns` are those that `visit` may ask for. It returns false to stop.
  void ForEachRow(std::string_view table, std::initializer_list<std::string_view> columns, Problems& problems,
                  const std::function<bool(const Row&)>& visit) const;
  Fields CellsOf(std::string_view table, int64_t row) const;

 private:
  explicit Database(InputFile file) : file_(std::move(file)) {}
  // False if it ends in an error.
  bool Run(const std::string& sql, const std::function<bool(const Row&)>& visit) const;

  InputFile file_;
  std::string copy_;
  sqlite3* handle_ = nullptr;
  std::set<std::string, std::less<>> tables_;
  mutable std::mutex mutex_;
};

}  // namespace stallscope::nsight
