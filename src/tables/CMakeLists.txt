add_library(stallscope_tables INTERFACE)
add_library(stallscope::tables ALIAS stallscope_tables)
