// The part of the C interface that needs no compiler. The header of each
// ahead-of-time library holds a copy of this file.

#ifndef TILE_C_RUNTIME_H
#define TILE_C_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TILE_CAPI __attribute__((visibility("default")))

//===----------------------------------------------------------------------===//
// Errors
//===----------------------------------------------------------------------===//

/// A failure. A function that can fail returns one, or NULL on success; the
/// caller destroys it.
typedef struct TileError TileError;

/// UTF-8 text that lives as long as `error`. A compiler diagnostic starts with
/// its location.
TILE_CAPI const char *tileErrorGetMessage(const TileError *error);

/// Accepts NULL.
TILE_CAPI void tileErrorDestroy(TileError *error);

//===----------------------------------------------------------------------===//
// Arguments
//===----------------------------------------------------------------------===//

/// A number type, as `tileLookupElementType` gives it.
typedef int32_t TileElementType;

/// The type that the IR spells `name`, such as "i1", "ui8", "index" or "bf16",
/// or -1 if there is none.
TILE_CAPI TileElementType tileLookupElementType(const char *name);

/// The rank of an argument that is passed by value. A view can have rank 0.
#define TILE_SCALAR_RANK (-1)

/// A view or a scalar. No call keeps a pointer to it or to its arrays.
typedef struct TileArgument {
  TileElementType type;
  /// The axes of a view, at most 8, or TILE_SCALAR_RANK.
  int32_t rank;
  /// A view's element at index zero, or a scalar's value in host memory. A view
  /// of 4-bit or 6-bit floats is packed, from the lowest bit of this byte.
  void *data;
  /// `rank` sizes.
  const int64_t *sizes;
  /// `rank` strides in elements, of any sign, or NULL for row-major order.
  const int64_t *strides;
  /// Makes it an error for the entry to write the view.
  bool isReadOnly;
} TileArgument;

//===----------------------------------------------------------------------===//
// Libraries
//===----------------------------------------------------------------------===//

/// The kernels of an ahead-of-time library. Its header has a function for each
/// entry, which calls these. Several threads may use a library at once.
typedef struct TileLibrary TileLibrary;

/// Launches entry number `entry` on views in the target's memory. On a GPU it
/// enqueues on `stream` (a CUstream, or NULL) and does not wait.
TILE_CAPI TileError *tileLibraryLaunch(TileLibrary *library, size_t entry,
                                       const TileArgument *arguments,
                                       size_t count, void *stream);

/// Waits for the launches on `stream`, and returns an assert that has failed.
TILE_CAPI TileError *tileLibrarySynchronize(TileLibrary *library, void *stream);

#ifdef __cplusplus
} // extern "C"
#endif

#endif // TILE_C_RUNTIME_H
