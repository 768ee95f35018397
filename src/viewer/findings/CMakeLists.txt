target_sources(stallscope_viewer PRIVATE
  answer_band.cc
  finding_card.cc
  findings_panel.cc
  frame_choices.cc
)
