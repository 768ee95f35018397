#include <stallscope.h>

int main(void) {
  for (int frame = 0; frame < 3; ++frame) {
    stallscope_frame("Frame");
    STALLSCOPE_ZONE("Update");
  }
  return 0;
}
