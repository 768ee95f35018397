target_sources(stallscope_viewer PRIVATE
  condition_editor.cc event_data.cc event_listing.cc glitch_pane.cc listing_actions.cc listing_layout.cc
  listing_rows.cc marked_events.cc part.cc timeline_link.cc vsync_boxes.cc)

stallscope_test(listing_window SOURCES listing_window_test.cc LINK stallscope::window_test)
