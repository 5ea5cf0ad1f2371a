# Trains from nothing, in about four hours of one core. refine-recipe.yaml goes on from its result.
labels: default-labels.yaml
shares:  # how often each part of the footage is drawn as tissue
  clips/robotic: 22
  clips/: 10
  labelled/: 3
  stills/cholect50: 14
  stills/m2cai16-tool: 14
  stills/kvasir-seg: 20
  stills/colposcopy-annocerv: 6
  stills/cataract1k: 4
  stills/eye-misc: 1
  stills/fundus: 3
  stills/instruments-tray: 0.5
  stills/ead2019-samples: 0.5
stages:
  - {trains: detector, steps: 36000, crop: 144, learning_rate: 0.004}
  - {trains: remover and detail, steps: 14000, crop: 48, learning_rate: 0.004}
  - {trains: detector, steps: 12000, crop: 144, learning_rate: 0.003, reuse: 8, thing_weight: 2}
  - {trains: detector, steps: 10000, crop: 144, learning_rate: 0.0025, reuse: 8}
  - {trains: remover and detail, steps: 4000, crop: 48, learning_rate: 0.0015, reuse: 8}
  - {trains: detector, steps: 11000, crop: 144, learning_rate: 0.002, reuse: 8, thing_weight: 2.5}
  - {trains: remover, steps: 5000, crop: 96, batch: 8, learning_rate: 0.002, reuse: 8}
  - {trains: remover and detail, steps: 16000, crop: 48, learning_rate: 0.002, reuse: 8}
  - {trains: detector, steps: 6000, crop: 144, learning_rate: 0.001, reuse: 8, thing_weight: 1.6}
