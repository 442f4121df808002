// Each row in ascending order.
tile.kernel @sort(%x: view<f32[M, N]>, %y: view<f32[M, N]>) meta [ROWS in 1 to 1024] {
  %xs = tile.tile %x [ROWS, -1]
  %ys = tile.tile %y [ROWS, -1]
  %x_rows = tile.program %xs
  %y_rows = tile.program %ys
  %v = tile.load %x_rows
  %result, %positions = tile.sort %v axis 1
  tile.store %result, %y_rows
}
