// Calls two ahead-of-time libraries: of library.mlir, and of a softmax.

#include "kernels.h"
#include "rows.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

/// Memory that both the host and the target reach.
static float *allocate(size_t count) {
#ifdef ON_GPU
  void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context = NULL,
       *memory = NULL;
  ((int (*)(int))dlsym(driver, "cuInit"))(0);
  ((int (*)(void **, int))dlsym(driver, "cuDevicePrimaryCtxRetain"))(&context,
                                                                     0);
  ((int (*)(void *))dlsym(driver, "cuCtxSetCurrent"))(context);
  ((int (*)(void **, size_t))dlsym(driver, "cuMemAllocHost_v2"))(
      &memory, count * sizeof(float));
  return (float *)memory;
#else
  return (float *)malloc(count * sizeof(float));
#endif
}

static void show(const char *label, TileError *error, const float *values) {
  if (!error)
    error = kernels_synchronize(NULL);
  if (error)
    printf("%s: %s\n", label, tileErrorGetMessage(error));
  else
    printf("%s: %g %g\n", label, values[0], values[1]);
  tileErrorDestroy(error);
}

static TileArgument view(float *data, int32_t rank, const int64_t *sizes,
                         const int64_t *strides) {
  TileArgument argument = {TILE_F32, rank, data, sizes, strides, false};
  return argument;
}

int main(void) {
  int64_t count = 100000, three = 3, backwards = -1;
  float *x = allocate(count), *y = allocate(count);
  for (int i = 0; i < count; ++i)
    x[i] = (float)i;
  TileArgument xs = view(x, 1, &count, NULL), ys = view(y, 1, &count, NULL);
  show("aligned", kernels_scale(xs, ys, 0.125F, NULL), y + count - 2);
  show("general",
       kernels_scale(view(x + 5, 1, &three, &backwards),
                     view(y + 1, 1, &three, NULL), 3, NULL),
       y + 1);
  show("host", kernels_there_and_back(xs, ys, NULL), x + 1);
  show("steps", kernels_reverse(xs, NULL), x);
  show("size", kernels_scale(xs, view(y, 1, &three, NULL), 1, NULL), y);
  show("overlap",
       kernels_scale(view(x, 1, &three, NULL), view(x + 1, 1, &three, NULL), 1,
                     NULL),
       y);
  xs.type = TILE_I32;
  show("type", kernels_scale(xs, ys, 1, NULL), y);

  uint16_t bits = 0x3800;
  TileArgument half = {TILE_F16, TILE_SCALAR_RANK, &bits, NULL, NULL, true};
  TileArgument number = view(y, 0, NULL, NULL);
  show("scalars", kernels_odd____error_(7, half, number, NULL), y);
  show("fact", kernels_odd____error_(0, half, number, NULL), y);
  show("assert", kernels_odd____error_(42, half, number, NULL), y);

  for (int i = 0; i < count; ++i)
    x[i] = 1;
  for (int64_t width = 8; width <= 2048; width *= 16) {
    int64_t sizes[] = {2, width};
    show("softmax",
         rows_softmax(view(x, 2, sizes, NULL), view(y, 2, sizes, NULL), NULL),
         y + 2 * width - 2);
  }
  return 0;
}
