# The package tilec, assembled in build/python/ from tilec/ and the module _core.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# Python's errors are C++ exceptions here. None may pass through libTile.
add_compile_options(-fexceptions)
set(package ${PROJECT_BINARY_DIR}/python/tilec)

nanobind_add_module(_core STABLE_ABI NB_STATIC NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN tilec
  src/Builder.cpp src/Launcher.cpp src/Leaf.cpp src/Measure.cpp src/Module.cpp
  src/Operations.cpp src/Passes.cpp src/Program.cpp src/Types.cpp)
target_link_libraries(_core PRIVATE Tile TileHeaders)
add_dependencies(_core TileGenerated)
target_include_directories(_core PRIVATE src)
target_precompile_headers(_core PRIVATE [["Bindings.h"]])
# With a RUNPATH it would pass over the newer libstdc++ of a conda environment, and so
# break the packages that are imported later.
target_link_options(_core PRIVATE LINKER:--disable-new-dtags)
set_target_properties(_core PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN/${CMAKE_INSTALL_LIBDIR}")

# Links, so that an edit needs no build.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tilec
     tilec/*.py tilec/py.typed)
file(GLOB_RECURSE stale ${package}/*.py)
file(REMOVE ${stale} ${package}/py.typed)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  file(MAKE_DIRECTORY ${package}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tilec/${source} ${package}/${source} SYMBOLIC)
endforeach()

# PyTorch finds the back end by this entry point, which a wheel gets from pyproject.toml.
file(WRITE ${package}.dist-info/METADATA
  "Metadata-Version: 2.1\nName: tilec\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${package}.dist-info/entry_points.txt
  "[torch_dynamo_backends]\ntilec = tilec.torch:backend\n")

# This imports the module, which with sanitizers would need their library preloaded.
if(NOT TILE_SANITIZE)
  nanobind_add_stub(TilePythonStub MODULE _core OUTPUT ${package}/_core.pyi
    PYTHON_PATH ${package} DEPENDS _core src/stub.patterns
    PATTERN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/src/stub.patterns)
endif()

# In a wheel the prefix is the package's folder, with bin/, lib/ and include/ in it.
if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION .)
  install(FILES ${package}/_core.pyi DESTINATION .)
endif()
