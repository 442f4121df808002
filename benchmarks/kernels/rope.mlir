// Rotary embedding: turns each pair (x[0, d], x[1, d]) of a head by its position's angle.
tile.kernel @rope(%x: view<f32[B, S, H, 2, D]>, %cos: view<f32[S, D]>, %sin: view<f32[S, D]>,
                  %y: view<f32[B, S, H, 2, D]>) grid [S, B] {
  %x0 = tile.view %x [H, D] at [program.y, program.x, d0, 0, d1]
  %x1 = tile.view %x [H, D] at [program.y, program.x, d0, 1, d1]
  %y0 = tile.view %y [H, D] at [program.y, program.x, d0, 0, d1]
  %y1 = tile.view %y [H, D] at [program.y, program.x, d0, 1, d1]
  %cos_row = tile.view %cos [H, D] at [program.x, d1]
  %sin_row = tile.view %sin [H, D] at [program.x, d1]
  %a = tile.load %x0
  %b = tile.load %x1
  %c = tile.load %cos_row
  %s = tile.load %sin_row
  %ac = tile.mul %a, %c
  %bs = tile.mul %b, %s
  %first = tile.sub %ac, %bs
  %bc = tile.mul %b, %c
  %as = tile.mul %a, %s
  %second = tile.add %bc, %as
  tile.store %first, %y0
  tile.store %second, %y1
}
