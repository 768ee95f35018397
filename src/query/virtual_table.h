#pragma once

#include "query/tables.h"

struct sqlite3;

namespace stallscope {

// Makes `table` readable under `name`. It must outlive the database.
bool AddVirtualTable(sqlite3* database, const std::string& name, const SqlTable& table);

}  // namespace stallscope
