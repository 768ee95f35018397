/* Compiled as C99 and, by marked_too.cc, as C++; with Windows' own declarations on either side of ours. */
#ifdef __cplusplus
#include <windows.h>
#define MARK MarkInCpp
extern "C" void MARK(void);
#else
#define MARK MarkInC
#endif
#include <stallscope.h>
#ifndef __cplusplus
#ifdef min
#error "stallscope.h must not include windows.h"
#endif
#include <windows.h>
#endif

void MARK(void) {
  stallscope_frame("Frame");
  stallscope_zone_begin("Outer");
  stallscope_zone_begin("Größe");
  stallscope_mark("Mark");
  stallscope_zone_end();
  stallscope_counter("Enemies", -2.5);
  stallscope_zone_end();
  stallscope_frame("Frame");
}
