// The loss of each row of logits. A label that is out of range picks 0.
tile.kernel @cross_entropy(%x: view<f32[M, N]>, %labels: view<i64[M]>, %loss: view<f32[M]>)
    grid [M] {
  %row = tile.view %x [N] at [program.x, d0]
  %loaded = tile.load %row
  %v = tile.cast %loaded : f32
  %top = tile.reduce max %v over [0]
  %shifted = tile.sub %v, %top
  %e = tile.exp %shifted
  %total = tile.reduce sum %e over [0]
  %log = tile.log %total
  %label = tile.buffer_load %labels[program.x]
  %picked = tile.buffer_load %x[program.x, %label] protected
  %gap = tile.sub %top, %picked
  %result = tile.add %gap, %log
  tile.buffer_store %result, %loss[program.x]
}
