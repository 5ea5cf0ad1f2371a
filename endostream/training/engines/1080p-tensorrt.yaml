# Needs an NVIDIA GPU and the tensorrt extra.
width: 1920
height: 1080
backend: tensorrt
precision: f16
