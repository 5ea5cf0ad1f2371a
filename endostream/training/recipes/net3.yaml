# The two-stage paper's ablation. Net3 is Net2 with SFF.
networks: {lama: false, dilation: false}
stages:
  - {trains: detector, loss: paper, steps: 500}
  - {trains: remover and detail, loss: paper, steps: 400, crop: 48}
