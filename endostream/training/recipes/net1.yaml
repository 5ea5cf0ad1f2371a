# The two-stage paper's ablation. Net1 is an encoder and decoder with PMConv.
networks: {attention: false, sff: false, lama: false, dilation: false}
stages:
  - {trains: detector, loss: paper, steps: 500}
  - {trains: remover and detail, loss: paper, steps: 400, crop: 48}
