target_sources(stallscope_viewer PRIVATE
  finding_card.cc
  findings_panel.cc
)
