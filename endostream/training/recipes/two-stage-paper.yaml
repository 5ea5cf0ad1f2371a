# As Li et al. train: all at once, BCE + 10 × L2, Adam at 1e-5, batch 8, 100 epochs, a 75/25 split.
hold_out: 0.25
paired_share: 1  # only the footage's own quadruples, if it has any
stages:
  - {trains: all, loss: paper, optimiser: adam, learning_rate: 1.0e-5, batch: 8, epochs: 100, reuse: 1}
