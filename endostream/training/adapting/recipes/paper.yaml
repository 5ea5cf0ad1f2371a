# The sizes and schedule of Zheng et al., for a GPU. Their training set has 8,000 highlight images.
frames: 10000
weak_supervision: {width: 64, blocks: 9, crop: 200, batch: 1, epochs: 100, learning_rate: 2.0e-4}
generated_megapixels: 500
stages:
  - {trains: detector, steps: 6000, crop: 144, learning_rate: 0.001, real_share: 0.3, thing_weight: 5}
  - {trains: remover and detail, steps: 10000, crop: 48, learning_rate: 0.001}
