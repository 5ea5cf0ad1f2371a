# The two-stage paper's ablation. Net3 is Net2 with SFF.
networks: {lama: false, dilation: false}
stages:
  - {trains: detector, loss: paper, steps: 700}
  - {trains: remover and detail, loss: paper, steps: 600, crop: 48}
