# What a processor without bf16 runs.
width: 1920
height: 1080
backend: openvino
precision: f32
