target_sources(stallscope_analysis PRIVATE call_tree.cc named_stacks.cc profile.cc profile_text.cc stack_index.cc)
