# The Godot add-on. `cmake --install BUILD --prefix PROJECT --component addon` puts it in a project.
cmake_minimum_required(VERSION 3.21)
project(terraind_godot C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_subdirectory(../.. libterrain EXCLUDE_FROM_ALL)

find_program(GODOT NAMES godot godot4 REQUIRED NO_CMAKE_FIND_ROOT_PATH)
add_custom_command(
  OUTPUT gdextension_interface.h
  COMMAND ${GODOT} --headless --no-header --dump-gdextension-interface
  VERBATIM)

add_library(terraind_godot MODULE
  gdextension_interface.h
  src/class.c src/codec.c src/events.c src/faces.c src/godot.c src/native.c src/surface.c)
target_include_directories(terraind_godot SYSTEM PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR} ${TERRAIN_MSGPACK_INCLUDE})
target_link_libraries(terraind_godot PRIVATE terrain::terrain ${TERRAIN_MSGPACK})
set_target_properties(terraind_godot PROPERTIES C_STANDARD 17 C_VISIBILITY_PRESET hidden PREFIX "")
if(NOT MSVC)
  target_compile_options(terraind_godot PRIVATE -Wall -Wextra -Wshadow -Werror)
  # Another add-on may bring its own msgpack-c, so only the entry point is exported.
  target_link_options(terraind_godot PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
endif()
if(MINGW)
  target_link_options(terraind_godot PRIVATE -static)
endif()

install(DIRECTORY addon/ DESTINATION addons/terraind COMPONENT addon)
install(TARGETS terraind_godot LIBRARY DESTINATION addons/terraind/bin COMPONENT addon)
