# The default: small enough for two cores.
weak_supervision: {width: 16, blocks: 2, crop: 48, batch: 4, steps: 3000}
stages:
  - {trains: detector, steps: 800, crop: 144, learning_rate: 0.001, real_share: 0.3}
  - {trains: remover and detail, steps: 1000, crop: 48, learning_rate: 0.002}
