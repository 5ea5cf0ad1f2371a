# The default: small enough for two cores.
weak_supervision: {width: 16, blocks: 2, crop: 48, batch: 4, steps: 3000}
stages:
  - {trains: detector, steps: 800, crop: 144, learning_rate: 0.001, real_share: 0.3, thing_weight: 5}
  - {trains: remover and detail, steps: 600, crop: 48, learning_rate: 0.001}
