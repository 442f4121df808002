// y = gelu(x + bias), with the exact error function.
tile.kernel @bias_gelu(%x: view<f32[M, N]>, %bias: view<f32[N]>, %y: view<f32[M, N]>)
    meta [BLOCK] {
  %bias_row = tile.unsqueeze %bias 0
  %bias_rows = tile.expand %bias_row [M, -1]
  %xs = tile.tile %x [1, BLOCK]
  %bs = tile.tile %bias_rows [1, BLOCK]
  %ys = tile.tile %y [1, BLOCK]
  %x_block = tile.program %xs
  %b_block = tile.program %bs
  %y_block = tile.program %ys

  %half = tile.constant 0.5
  %root_half = tile.constant 0.7071067811865476
  %x_values = tile.load %x_block
  %b_values = tile.load %b_block
  %wide = tile.cast %x_values : f32
  %v = tile.add %wide, %b_values
  %scaled = tile.mul %v, %root_half
  %erf = tile.erf %scaled
  %share = tile.fma %erf, %half, %half
  %result = tile.mul %v, %share
  tile.store %result, %y_block
}
