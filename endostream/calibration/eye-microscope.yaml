# The camera of an ophthalmic operating microscope.
version: 1

# Sclera and swabs are nearly white: a lower level would make them look more like glare.
white_level: 255

# OCT and infrared pictures are grey, and their white is tissue.
clean_monochrome: false
