// c = a + b, in square blocks, so that any argument may be transposed.
tile.kernel @add2d(%a: view<f32[M, N]>, %b: view<f32[M, N]>, %c: view<f32[M, N]>)
    meta [BM, BN] {
  %as = tile.tile %a [BM, BN]
  %bs = tile.tile %b [BM, BN]
  %cs = tile.tile %c [BM, BN]
  %a_block = tile.program %as
  %b_block = tile.program %bs
  %c_block = tile.program %cs
  %x = tile.load %a_block
  %y = tile.load %b_block
  %sum = tile.add %x, %y
  tile.store %sum, %c_block
}
