# The best back end on this machine, at its fastest precision.
width: 1920
height: 1080
