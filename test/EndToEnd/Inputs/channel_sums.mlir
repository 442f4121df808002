// The sum of each channel, over all images and pixels.
tile.kernel @channel_sums(%x: view<f32[N, C, P]>, %y: view<f32[C]>) grid [C] {
  %channel = tile.view %x [N, P] at [d0, program.x, d1]
  %v = tile.load %channel
  %sum = tile.reduce sum %v over [0, 1]
  tile.buffer_store %sum, %y[program.x]
}
