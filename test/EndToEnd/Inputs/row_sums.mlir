// The sum of each row.
tile.kernel @row_sums(%x: view<f32[M, N]>, %y: view<f32[M]>) meta [ROWS in 1 to 1024] {
  %xs = tile.tile %x [ROWS, -1]
  %ys = tile.tile %y [ROWS]
  %x_rows = tile.program %xs
  %y_rows = tile.program %ys
  %v = tile.load %x_rows
  %result = tile.reduce sum %v over [1]
  tile.store %result, %y_rows
}
