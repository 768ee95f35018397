add_library(stallscope_symbols INTERFACE)
add_library(stallscope::symbols ALIAS stallscope_symbols)
