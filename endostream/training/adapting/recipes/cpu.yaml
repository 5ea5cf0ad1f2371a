# The default: small enough for two cores.
weak_supervision: {width: 16, blocks: 2, crop: 48, batch: 4, steps: 4000}
stages:
  - {trains: detector, steps: 1200, crop: 144, learning_rate: 0.001, real_share: 0.3}
  - {trains: remover and detail, steps: 2000, crop: 48, learning_rate: 0.002}
