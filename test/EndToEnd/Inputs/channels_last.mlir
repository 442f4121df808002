// Moves the channels of each image behind its pixels.
tile.kernel @channels_last(%x: view<f32[N, C, P]>, %y: view<f32[N, P, C]>) meta [BLOCK] {
  %moved = tile.permute %x [0, 2, 1]
  %xs = tile.tile %moved [1, BLOCK, -1]
  %ys = tile.tile %y [1, BLOCK, -1]
  %from = tile.program %xs
  %to = tile.program %ys
  %v = tile.load %from
  tile.store %v, %to
}
