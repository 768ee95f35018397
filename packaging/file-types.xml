<?xml version="1.0" encoding="UTF-8"?>
<!-- Many programs write *.dat, *.data and *.json, so none of those names is claimed. -->
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-ms-etl">
    <comment>Windows event trace</comment>
    <generic-icon name="stallscope"/>
    <glob pattern="*.etl"/>
    <!-- ETL has no signature. This is the start of the header record, in a 32-bit and a 64-bit file. -->
    <magic priority="30">
      <match type="string" offset="72" value="\x02\x00\x01\xc0\x00\x00\x00\x00" mask="0xffffffff0000ffff"/>
      <match type="string" offset="72" value="\x02\x00\x02\xc0\x00\x00\x00\x00" mask="0xffffffff0000ffff"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-trace-cmd">
    <comment>Linux kernel trace</comment>
    <generic-icon name="stallscope"/>
    <magic><match type="string" offset="0" value="\x17\x08\x44tracing"/></magic>
  </mime-type>
  <mime-type type="application/x-stallscope-journal">
    <comment>Unfinished Stallscope recording</comment>
    <generic-icon name="stallscope"/>
    <magic><match type="string" offset="0" value="Stallscope journal\n"/></magic>
  </mime-type>
  <mime-type type="application/x-perf-data">
    <comment>Linux perf recording</comment>
    <generic-icon name="stallscope"/>
    <magic><match type="string" offset="0" value="PERFILE2"/></magic>
  </mime-type>
  <mime-type type="application/x-perfetto-trace">
    <comment>Perfetto trace</comment>
    <generic-icon name="stallscope"/>
    <glob pattern="*.pftrace"/>
    <glob pattern="*.perfetto-trace"/>
  </mime-type>
</mime-info>
