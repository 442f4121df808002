// The C interface of libTile: compile a program, launch its entries, or
// translate it to text or machine code.

#pragma once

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
// Programs
//===----------------------------------------------------------------------===//

/// Verified IR and the variants compiled from it so far. Several threads may
/// use one program at once.
typedef struct TileProgram TileProgram;

/// A field that is NULL or false takes its default.
typedef struct TileProgramOptions {
  /// The file name that diagnostics show. Default: "<source>".
  const char *name;
  /// "interpreter" (the default), "cpu" or "cuda".
  const char *target;
  /// Such as "sm_80". Default: the device's own to run, "sm_90a" to translate.
  const char *arch;
  /// Passes to run on each variant first, such as "tile-structure,cse".
  const char *pipeline;
  /// Compiles only the general variant, which takes any arguments.
  bool isGeneral;
} TileProgramOptions;

/// NULL if `target` can run on this machine, and otherwise the reason.
TILE_CAPI TileError *tileCheckTarget(const char *target);

/// Reads `size` bytes of IR text or bytecode, and sets `*program` on success.
/// `options` may be NULL. Needs no device.
TILE_CAPI TileError *tileProgramCreate(const void *source, size_t size,
                                       const TileProgramOptions *options,
                                       TileProgram **program);

/// Accepts NULL. The program's launches must have finished.
TILE_CAPI void tileProgramDestroy(TileProgram *program);

// In the functions below, `entry` names a kernel or a host function, and NULL
// stands for the only host function, or else the only kernel.

/// Compiles and loads what `tileProgramLaunch` needs for these arguments, and
/// launches nothing. The memory of the views is not touched.
TILE_CAPI TileError *tileProgramCompile(TileProgram *program, const char *entry,
                                        const TileArgument *arguments,
                                        size_t count);

/// Launches `entry` on views in the target's memory, after compiling a variant
/// if none admits them. On "cuda" it enqueues on `stream` (a CUstream, or NULL)
/// and does not wait; the other targets ignore `stream`.
TILE_CAPI TileError *tileProgramLaunch(TileProgram *program, const char *entry,
                                       const TileArgument *arguments,
                                       size_t count, void *stream);

/// Waits for the launches on `stream`. On "cuda", this or else the next launch
/// in the same context returns the first assert that has failed since.
TILE_CAPI TileError *tileProgramSynchronize(TileProgram *program, void *stream);

/// Runs `entry` on views in host memory and waits for it. On "cuda" the views
/// are copied to the device with their strides, alignment and aliasing, and
/// the written ones are copied back.
TILE_CAPI TileError *tileProgramRun(TileProgram *program, const char *entry,
                                    const TileArgument *arguments,
                                    size_t count);

//===----------------------------------------------------------------------===//
// Translation
//===----------------------------------------------------------------------===//

/// Bytes that the library owns until `tileBufferDestroy`.
typedef struct TileBuffer TileBuffer;

TILE_CAPI const void *tileBufferGetData(const TileBuffer *buffer);
TILE_CAPI size_t tileBufferGetSize(const TileBuffer *buffer);

/// Accepts NULL.
TILE_CAPI void tileBufferDestroy(TileBuffer *buffer);

/// Translates to `format`, which is "ptx", "cubin" or "llvmir", and sets
/// `*output` on success. Needs no device, whatever the program's target.
///
/// With `examples`, the result is the variant of `entry` that a launch on them
/// would use; their addresses count, but their memory is not touched. With
/// NULL, it is the whole program, as tile-translate emits it.
TILE_CAPI TileError *tileProgramTranslate(TileProgram *program,
                                          const char *format, const char *entry,
                                          const TileArgument *examples,
                                          size_t count, TileBuffer **output);

#ifdef __cplusplus
} // extern "C"
#endif
