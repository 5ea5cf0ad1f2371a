# The two-stage paper's ablation. Net5 is Net4 with the mask dilated.
networks: {}
stages:
  - {trains: detector, loss: paper, steps: 500}
  - {trains: remover and detail, loss: paper, steps: 400, crop: 48}
