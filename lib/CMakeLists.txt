# In order of dependence.
add_subdirectory(Runtime)
add_subdirectory(Support)
add_subdirectory(Dialect/Tile/IR)
add_subdirectory(Dialect/TileCPU/IR)
add_subdirectory(Dialect/TileGPU/IR)
add_subdirectory(Dialect/TileNPU/IR)
add_subdirectory(Analysis)
add_subdirectory(Dialect/Tile/Transforms)
add_subdirectory(Dialect/TileCPU/Transforms)
add_subdirectory(Dialect/TileGPU/Transforms)
add_subdirectory(Dialect/TileNPU/Transforms)
add_subdirectory(Target)
add_subdirectory(Interpreter)
add_subdirectory(Check)
add_subdirectory(Target/AscendC)
add_subdirectory(Target/CPU)
add_subdirectory(Target/PTX)
add_subdirectory(Conversion)
add_subdirectory(Conversion/TileToNPU)
add_subdirectory(Pipelines)
add_subdirectory(Report)
add_subdirectory(Driver)
add_subdirectory(CAPI)

if(TILE_SANITIZE)
  foreach(component TileSupport TileIR TileGPUIR TileNPUIR TileAnalysis)
    target_compile_options(${component} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp)
  endforeach()
endif()

# The archives that libTile holds whole, so that tools and plugins can use them.
set(whole
  MLIRAnalysis MLIRAsmParser MLIRBytecodeReader MLIRBytecodeWriter MLIRCallInterfaces
  MLIRControlFlowInterfaces MLIRFunctionInterfaces MLIRIR MLIRInferTypeOpInterface
  MLIRLoopLikeInterface MLIROptLib MLIRParser MLIRPass MLIRPluginsLib MLIRRewrite
  MLIRSideEffectInterfaces MLIRSupport MLIRTransformUtils MLIRTransforms)
# The archives of which it holds only what it uses.
set(partial LLVMCore LLVMRemarks LLVMFrontendOpenMP LLVMIRReader LLVMLinker LLVMNVPTXCodeGen
  LLVMNVPTXDesc LLVMNVPTXInfo MLIRBuiltinToLLVMIRTranslation MLIRLLVMToLLVMIRTranslation
  MLIRNVVMToLLVMIRTranslation MLIRLLVMIRTransforms LLVMObject LLVMOrcJIT LLVM${LLVM_NATIVE_ARCH}CodeGen)

# LLVMSupport is held whole too, but for the one member that needs Z3.
set(support ${CMAKE_CURRENT_BINARY_DIR}/libSupportWithoutZ3.a)
add_custom_command(OUTPUT ${support} DEPENDS LLVMSupport
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:LLVMSupport> ${support}
  COMMAND ${CMAKE_AR} d ${support} Z3Solver.cpp.o)

get_property(components GLOBAL PROPERTY TILE_COMPONENTS)
list(TRANSFORM components REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>")
list(TRANSFORM whole REPLACE "(.+)" "$<TARGET_FILE:\\1>" OUTPUT_VARIABLE files)
add_library(Tile SHARED ${components} ${support})
set_target_properties(Tile PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(Tile PRIVATE
  -Wl,--whole-archive ${files} ${support} -Wl,--no-whole-archive ${whole} ${partial} ${CMAKE_DL_LIBS})
target_link_options(Tile PRIVATE
  LINKER:--as-needed LINKER:--no-undefined LINKER:--gc-sections LINKER:-Bsymbolic-functions
  LINKER:--build-id=sha1)
target_include_directories(Tile INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_options(Tile INTERFACE ${TILE_SANITIZER_LINK_OPTIONS})
target_compile_features(Tile INTERFACE cxx_std_23)
