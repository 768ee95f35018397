target_sources(stallscope_timeline PRIVATE
  describe.cc description.cc device_sections.cc range_sections.cc spots.cc stack_sections.cc story.cc wake_sections.cc)

stallscope_test(details SOURCES details_test.cc LINK stallscope::timeline stallscope::made_recording)
