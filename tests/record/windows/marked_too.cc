#include "marked.c"

void MarkOddly(const char* long_name) {
  STALLSCOPE_ZONE(long_name);
  stallscope_mark(nullptr);
  stallscope_name_thread("Größe");
}
