cmake_minimum_required(VERSION 3.18...4.0)
project(tally LANGUAGES C)

find_package(Python REQUIRED COMPONENTS Interpreter)
find_package(typereg CONFIG REQUIRED)

typereg_add_extension(extension tally tally.c)
install(TARGETS extension DESTINATION .)

add_custom_command(TARGET extension POST_BUILD
  COMMAND Python::Interpreter -X utf8 -m typereg stubs tally > "${CMAKE_CURRENT_BINARY_DIR}/__init__.pyi"
  WORKING_DIRECTORY "$<TARGET_FILE_DIR:extension>"
  VERBATIM)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/__init__.pyi" DESTINATION tally-stubs)
