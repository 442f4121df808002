# TILE_SANITIZE: AddressSanitizer and UndefinedBehaviorSanitizer, and coverage for the fuzzer.

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  message(FATAL_ERROR "TILE_SANITIZE needs Clang, which has libFuzzer")
endif()
execute_process(COMMAND ${CMAKE_CXX_COMPILER} --print-runtime-dir
  OUTPUT_VARIABLE runtime_folder OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

# The check of function types reads the bytes before a function, which JIT-compiled code lacks.
# Those of pointers double the time of a build, and AddressSanitizer finds their bad accesses.
set(checks -fsanitize=address,undefined
           -fno-sanitize=function,null,alignment,object-size,pointer-overflow)
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only -fno-omit-frame-pointer")
add_compile_options(${checks} -fno-sanitize-recover=all)

# One shared run-time library serves the tools, libTile, plugins and Python.
set(TILE_SANITIZER_LINK_OPTIONS ${checks} -shared-libsan LINKER:-rpath,${runtime_folder})
add_link_options(${TILE_SANITIZER_LINK_OPTIONS})
