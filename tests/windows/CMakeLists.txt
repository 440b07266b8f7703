# Builds tests/client for Windows. The tests load libterrain from terrain.dll.
cmake_minimum_required(VERSION 3.21)
project(libterrain_tests C)

set(BUILD_SHARED_LIBS ON)
add_compile_options(-Wall -Wextra -Wshadow -Werror)
add_subdirectory(../.. libterrain)
add_compile_options(-Wno-error -Wno-missing-field-initializers)
find_library(CMOCKA cmocka-static REQUIRED)

# The tests' helpers use the lower layers, and their own copy of the sockets.
set(objects $<TARGET_OBJECTS:terrain_objects>)
add_library(support STATIC
  "$<FILTER:${objects},INCLUDE,src/(base|core|wire|client/system)/|client/tcp>"
  process.c ../support/daemon.c ../support/relay.c ../support/soup.c ../support/test.c
  ../support/trickle.c ../support/viewer.c)
target_include_directories(support PUBLIC .. ../../src)
target_include_directories(support SYSTEM PUBLIC ${TERRAIN_MSGPACK_INCLUDE})
target_compile_definitions(support PUBLIC XXH_INLINE_ALL __USE_MINGW_ANSI_STDIO=1)
target_link_libraries(support PUBLIC terrain ${CMOCKA} ${TERRAIN_MSGPACK} ws2_32 bcrypt -static)

file(GLOB tests CONFIGURE_DEPENDS ../client/*_test.c)
foreach(test ${tests})
  cmake_path(GET test STEM name)
  add_executable(${name} ${test})
  target_link_libraries(${name} support)
endforeach()
