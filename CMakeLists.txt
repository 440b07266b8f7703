# Builds libterrain alone, for a game that uses CMake. Meson builds the rest of the project.
#
#     add_subdirectory(terraind)
#     target_link_libraries(game PRIVATE terrain::terrain)
cmake_minimum_required(VERSION 3.21)
file(STRINGS meson.build version_line REGEX "^  version: '" LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(libterrain VERSION ${version} LANGUAGES C)

option(TERRAIN_TLS "Take tls:// addresses, through Schannel on Windows and OpenSSL elsewhere" ON)
option(TERRAIN_INSTALL "Install libterrain and its headers" ${PROJECT_IS_TOP_LEVEL})
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_path(TERRAIN_XXHASH_INCLUDE xxhash.h REQUIRED)
find_path(TERRAIN_MSGPACK_INCLUDE msgpack.h REQUIRED)
# The archive comes first, so that a game has one library less to ship.
find_library(TERRAIN_MSGPACK NAMES libmsgpack-c.a libmsgpackc.a msgpack-c msgpackc REQUIRED)
set(libraries ${TERRAIN_MSGPACK})

file(GLOB sources CONFIGURE_DEPENDS src/client/*.c src/core/*.c src/core/lattice/*.c)
list(FILTER sources EXCLUDE REGEX "_avx2[.]c$")
foreach(name base/buffer base/clock base/error base/text wire/chunk wire/digest wire/frame
             wire/messages.gen wire/pack wire/protocol.gen wire/rpc wire/value)
  list(APPEND sources src/${name}.c)
endforeach()

if(WIN32)
  list(APPEND sources src/client/system/win32.c)
  list(APPEND libraries ws2_32 bcrypt)
else()
  list(APPEND sources src/client/system/posix.c)
  list(APPEND libraries m)
endif()

if(NOT TERRAIN_TLS)
  list(APPEND sources src/client/system/no_tls.c)
elseif(WIN32)
  list(APPEND sources src/client/system/schannel.c src/client/system/certificate.c)
  list(APPEND libraries secur32 crypt32)
else()
  find_package(OpenSSL 1.1.1)
  if(NOT OPENSSL_FOUND)
    message(FATAL_ERROR "libterrain needs OpenSSL for TLS. Install it, or set TERRAIN_TLS=OFF.")
  endif()
  list(APPEND sources src/client/system/openssl.c)
  list(APPEND libraries OpenSSL::SSL)
endif()

add_library(terrain_objects OBJECT ${sources})
set_target_properties(terrain_objects PROPERTIES
  C_STANDARD 17 C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON
  INTERPROCEDURAL_OPTIMIZATION OFF)
target_include_directories(terrain_objects PRIVATE include src)
target_include_directories(terrain_objects SYSTEM PRIVATE
  ${TERRAIN_XXHASH_INCLUDE} ${TERRAIN_MSGPACK_INCLUDE})
target_link_libraries(terrain_objects PRIVATE ${libraries})

# A mesh must come out the same to the last bit on every machine, whatever the game's own flags.
if(MSVC)
  target_compile_options(terrain_objects PRIVATE /fp:precise /utf-8)
else()
  target_compile_options(terrain_objects PRIVATE
    -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math)
endif()
if(WIN32)
  target_compile_definitions(terrain_objects PRIVATE
    _WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN _CRT_SECURE_NO_WARNINGS __USE_MINGW_ANSI_STDIO=1
    $<$<BOOL:${BUILD_SHARED_LIBS}>:TERRAIN_BUILDING_DLL>)
elseif(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_sources(terrain_objects PRIVATE src/core/cells_avx2.c)
  target_compile_definitions(terrain_objects PRIVATE HAVE_AVX2)
  set_source_files_properties(src/core/cells_avx2.c PROPERTIES
    COMPILE_OPTIONS "-mavx2;-mbmi;-mbmi2")
endif()

# Where the tools allow it, an archive shows only the public symbols, so that a game may have a
# buffer_free() of its own.
set(objects $<TARGET_OBJECTS:terrain_objects>)
if(NOT BUILD_SHARED_LIBS AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" AND CMAKE_OBJCOPY)
  add_custom_command(OUTPUT terrain.o DEPENDS terrain_objects ${objects} COMMAND_EXPAND_LISTS
    COMMAND ${CMAKE_LINKER} -r -o terrain.o ${objects}
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden terrain.o)
  set(objects ${CMAKE_CURRENT_BINARY_DIR}/terrain.o)
endif()

include(GNUInstallDirs)
add_library(terrain ${objects})
add_library(terrain::terrain ALIAS terrain)
set_target_properties(terrain PROPERTIES
  LINKER_LANGUAGE C VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_include_directories(terrain INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(terrain PRIVATE ${libraries})
if(BUILD_SHARED_LIBS AND MINGW)
  set_target_properties(terrain PROPERTIES PREFIX "")
  target_link_options(terrain PRIVATE -static) # the DLL then needs no DLL of the compiler's
elseif(BUILD_SHARED_LIBS AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  target_link_options(terrain PRIVATE LINKER:--exclude-libs,ALL)
endif()

if(TERRAIN_INSTALL)
  install(TARGETS terrain)
  install(DIRECTORY include/terrain TYPE INCLUDE)
endif()
