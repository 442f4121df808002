// The position of the greatest element of each row.
tile.kernel @argmax(%x: view<f32[M, N]>, %y: view<i64[M]>) meta [ROWS in 1 to 1024] {
  %xs = tile.tile %x [ROWS, -1]
  %ys = tile.tile %y [ROWS]
  %x_rows = tile.program %xs
  %y_rows = tile.program %ys
  %v = tile.load %x_rows
  %result = tile.reduce argmax %v over [1]
  tile.store %result, %y_rows
}
