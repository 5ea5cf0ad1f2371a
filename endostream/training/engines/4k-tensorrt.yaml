# Needs an NVIDIA GPU and the tensorrt extra.
width: 3840
height: 2160
backend: tensorrt
precision: f16
