# ctest runs the unit tests and the test of the installed package. The target
# check-tile-lit runs the .mlir and .test files.

find_package(GTest REQUIRED)
file(GLOB unit_tests CONFIGURE_DEPENDS Unit/*.cpp)
add_executable(tile-unit-tests ${unit_tests})
tile_use_mlir(tile-unit-tests)
target_link_libraries(tile-unit-tests PRIVATE Tile GTest::gtest_main)
target_compile_definitions(tile-unit-tests PRIVATE
  TILE_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
include(GoogleTest)
gtest_discover_tests(tile-unit-tests DISCOVERY_MODE PRE_TEST)

foreach(source ../examples/plugin/DivToMul.cpp Plugins/Inputs/PlantedBugs.cpp)
  cmake_path(GET source STEM name)
  add_library(${name} MODULE ${source})
  tile_use_mlir(${name})
  target_link_libraries(${name} PRIVATE Tile)
  set_target_properties(${name} PROPERTIES PREFIX "")
  list(APPEND plugins ${name})
endforeach()

# Any build compiles the fuzz target, and one with sanitizers links it.
add_library(TileFuzzTarget OBJECT Fuzz/tile-fuzz.cpp)
tile_use_mlir(TileFuzzTarget)
if(TILE_SANITIZE)
  add_executable(tile-fuzz)
  target_link_libraries(tile-fuzz PRIVATE TileFuzzTarget Tile)
  target_link_options(tile-fuzz PRIVATE -fsanitize=fuzzer)
endif()

set(prefix ${CMAKE_CURRENT_BINARY_DIR}/Install/prefix)
add_test(NAME Package.Installs
  COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
add_test(NAME Package.BuildsAndRunsClients
  COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test
          ${CMAKE_CURRENT_SOURCE_DIR}/Install ${CMAKE_CURRENT_BINARY_DIR}/Install/clients
          --build-generator ${CMAKE_GENERATOR}
          --build-options -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}
                          -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
          --test-command ${CMAKE_CTEST_COMMAND} --output-on-failure)
add_test(NAME Package.IsRemoved COMMAND ${CMAKE_COMMAND} -E rm -rf ${prefix})
set_tests_properties(Package.Installs PROPERTIES FIXTURES_SETUP Package)
set_tests_properties(Package.BuildsAndRunsClients PROPERTIES FIXTURES_REQUIRED Package)
set_tests_properties(Package.IsRemoved PROPERTIES FIXTURES_CLEANUP Package)

# LLVM_TOOLS_BINARY_DIR also has FileCheck, not, count and split-file.
find_program(TILE_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_custom_target(check-tile-lit
  COMMAND ${TILE_LIT} --succinct --verbose --show-unsupported ${CMAKE_CURRENT_BINARY_DIR}
  USES_TERMINAL)
get_property(tools DIRECTORY ${PROJECT_SOURCE_DIR}/tools PROPERTY BUILDSYSTEM_TARGETS)
add_dependencies(check-tile-lit ${tools} ${plugins})
