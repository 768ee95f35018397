# A user's project, which tests/package/run builds against the installed header.
cmake_minimum_required(VERSION 3.13)
project(Game C)
find_package(Stallscope 0.1 REQUIRED)
add_executable(game game.c)
target_link_libraries(game PRIVATE Stallscope::markers)
