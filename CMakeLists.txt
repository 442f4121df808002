cmake_minimum_required(VERSION 3.24)

# pip names no compiler, so a wheel gets the one that utils/build.sh uses.
if(SKBUILD AND NOT DEFINED ENV{CXX})
  find_program(CMAKE_CXX_COMPILER NAMES clang++-22 c++)
endif()
project(Tile VERSION 0.1.0 LANGUAGES C CXX)

option(TILE_WERROR "Treat compiler warnings as errors" OFF)
option(TILE_ASSERTIONS "Keep assertions in optimized builds" ON)
option(TILE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TILE_BUILD_PYTHON "Build the package tilec, which needs nanobind" OFF)
set(TILE_CUDA_ROOT "" CACHE PATH "A folder with bin/ptxas and nvvm/libdevice")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include(GNUInstallDirs)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")

include(cmake/Toolchain.cmake)
include(cmake/Components.cmake)

add_subdirectory(include/tile)
add_subdirectory(lib)
add_subdirectory(tools)
include(cmake/Install.cmake)

if(TILE_BUILD_PYTHON)
  add_subdirectory(python-bindings)
endif()

if(TILE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
