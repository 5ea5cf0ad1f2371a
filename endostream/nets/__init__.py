"""The networks. Pictures are N×C×H×W, with black at −1 and white at +1."""
