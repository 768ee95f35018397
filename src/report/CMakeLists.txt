stallscope_layer(report
  SOURCES
    activity_text.cc
    cause_advice.cc
    cause_labels.cc
    cause_text.cc
    caveats.cc
    explanation_json.cc
    finding_text.cc
    loop_text.cc
    loss_text.cc
    path_story.cc
    path_text.cc
    place_text.cc
    priority_text.cc
    verdict_text.cc
    words.cc
  USES analysis query)
