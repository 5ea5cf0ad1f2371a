# A rigid laparoscope's camera unit, through a capture card.
# The image circle moves with zoom and coupler, so no field of view is fixed here.
# `endostream calibrate --profile laparoscope` adds what is particular to one stack.
version: 1

# Many camera units send 1080i, and few cards say so.
scan: auto
white_level: 255

# Grey modes show fluorescence as white, and it must stay.
clean_monochrome: false
