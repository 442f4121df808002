// c = a b on Hopper's tensor cores, at thread level. Each program makes a
// 64 x 32 block of %c. One thread keeps a ring of three stages full, while a
// warpgroup multiplies. The `where` clause is what the copy engine needs.
tile.kernel @hopper_matmul(%a: view<f16[M, K]>, %b: view<f16[K, N]>, %c: view<f32[M, N]>)
    grid [N ceildiv 32, M ceildiv 64] threads [256]
    where [K >= 1, a.address mod 16 == 0, a.stride0 >= 0, a.stride0 mod 8 == 0, a.stride1 == 1,
           b.address mod 16 == 0, b.stride0 >= 0, b.stride0 mod 8 == 0, b.stride1 == 1]
    attributes {tile_gpu.producers = 128} {
  %lhs = tile.declare shared {tile_gpu.swizzled} : view<f16[3, 1, 64, 32]>
  %rhs = tile.declare shared {tile_gpu.swizzled} : view<f16[3, 1, 32, 32]>
  // A stage is full after two copies, and empty once four warps have left it.
  %full = tile_gpu.mbarriers arrivals 2 : view<i64[3]>
  %empty = tile_gpu.mbarriers arrivals 4 : view<i64[3]>
  %top = tile.index program.y * 64
  %left = tile.index program.x * 32

  %produces = tile.test [thread.x >= 128]
  tile.if %produces {
    tile_gpu.role producer
    %first = tile.test [thread.x == 128]
    tile.if %first {
      tile.for %turn = 0 to K ceildiv 32 {
        %stage = tile.index %turn mod 3
        %k = tile.index %turn * 32
        // In the first round this passes at once.
        %before = tile.index (%turn floordiv 3 + 1) mod 2
        tile_gpu.wait %empty[%stage] parity %before
        tile_gpu.copy_in %a[%top, %k] axes [0, 1] to %lhs[%stage] on %full[%stage]
        tile_gpu.copy_in %b[%k, %left] axes [0, 1] to %rhs[%stage] on %full[%stage]
      }
    }
  } else {
    tile_gpu.role consumer
    %zero = tile.constant 0.0 : f32[2, 8]
    %product = tile.for %turn = 0 to K ceildiv 32 carry(%sums = %zero) {
      %stage = tile.index %turn mod 3
      %round = tile.index (%turn floordiv 3) mod 2
      tile_gpu.wait %full[%stage] parity %round
      %next = tile_gpu.wgmma %lhs[%stage], %rhs[%stage] acc(%sums)
      // This product goes on, but the one before has ended and left its stage.
      tile_gpu.wgmma_wait() pending 1
      %follows = tile.test [%turn >= 1]
      tile.if %follows {
        %previous = tile.index (%turn - 1) mod 3
        tile_gpu.arrive %empty[%previous]
      }
      tile.yield %next
    }
    %result = tile_gpu.wgmma_wait(%product) pending 0

    // A thread has two rows, and in each 8 columns a pair.
    %row = tile.index %top + (thread.x floordiv 32) * 16 + (thread.x mod 32) floordiv 4
    %column = tile.index %left + (thread.x mod 4) * 2
    %own = tile.view %c [2, 8] at [%row + d0 * 8, %column + (d1 floordiv 2) * 8 + d1 mod 2]
    tile.store %result, %own
  }
}
