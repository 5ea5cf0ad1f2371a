# The best back end on this machine, at its fastest precision.
width: 1280
height: 720
