// CMake gives the paths.

#include "Embedded.h"

#define TILE_EMBED(name, path)                                                 \
  asm(".pushsection .rodata\n.balign 8\n" #name "Begin: .incbin \"" path       \
      "\"\n" #name "End:\n.popsection");                                       \
  extern "C" __attribute__((visibility("hidden"))) const char name##Begin[],   \
      name##End[]

TILE_EMBED(tileHeader, TILE_RUNTIME_HEADER);
TILE_EMBED(tileArchive, TILE_RUNTIME_ARCHIVE);

std::string_view tile::getRuntimeHeader() {
  return {tileHeaderBegin, tileHeaderEnd};
}

std::string_view tile::getRuntimeArchive() {
  return {tileArchiveBegin, tileArchiveEnd};
}
