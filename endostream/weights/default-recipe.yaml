# The recipe that made default.safetensors.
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
  - {trains: detector, steps: 6000}
