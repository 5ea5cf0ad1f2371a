# The best back end on this machine, at its fastest precision.
width: 3840
height: 2160
