# The two-stage paper's ablation. Net4 is Net3 with LaMa.
networks: {dilation: false}
stages:
  - {trains: detector, loss: paper, steps: 500}
  - {trains: remover and detail, loss: paper, steps: 400, crop: 48}
