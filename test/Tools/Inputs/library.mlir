tile.kernel @scale(%x: view<f32[N]>, %y: view<f32[N]>, %float: f32) meta [BLOCK] {
  %xs = tile.tile %x [BLOCK]
  %ys = tile.tile %y [BLOCK]
  %from = tile.program %xs
  %to = tile.program %ys
  %v = tile.load %from
  %scaled = tile.mul %v, %float
  tile.store %scaled, %to
}

tile.host @there_and_back(%x: view<f32[N]>, %y: view<f32[N]>) {
  %two = tile.constant 2.0 : f32
  tile.launch @scale(%x, %y, %two)
  tile.launch @scale(%y, %x, %two)
}

// The name tries to end its comment, and is no identifier.
tile.kernel @"odd*/\0A#error\\"(%n: index, %half: f16, %y: view<f32>) where [n >= 1] {
  %ok = tile.test [n ne 42]
  tile.assert %ok, "not that number"
  %sum = tile.add %half, %n
  tile.store %sum, %y
}

tile.kernel @reverse(%x: view<f32[N]>) grid [N, 2] steps [N, N] {
  %copy = tile.declare global dynamic : view<f32[N]>
  %first = tile.test [program.y == 0]
  tile.if %first {
    %v = tile.buffer_load %x[program.x]
    tile.buffer_store %v, %copy[N - 1 - program.x]
  } else {
    %v = tile.buffer_load %copy[program.x]
    tile.buffer_store %v, %x[program.x]
  }
}
