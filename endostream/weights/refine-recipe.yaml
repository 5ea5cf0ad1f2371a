# Refines trained weights, given by --start-from. It made default.safetensors: see MODEL_CARD.md.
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
  - {trains: remover and detail, steps: 20000, crop: 48, learning_rate: 0.002, reuse: 8}
  - {trains: detector, steps: 28000, crop: 144, learning_rate: 0.002, reuse: 8, thing_weight: 2}
  - {trains: detector, steps: 3000, crop: 144, learning_rate: 0.0005, reuse: 8, thing_weight: 1}
