# The two-stage paper's ablation. Net2 is Net1 with S²MLP and DFA.
networks: {sff: false, lama: false, dilation: false}
stages:
  - {trains: detector, loss: paper, steps: 500}
  - {trains: remover and detail, loss: paper, steps: 400, crop: 48}
