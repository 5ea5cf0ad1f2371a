# One eye of a surgical robot's console, 16:9, with instrument names along the bottom.
version: 1

white_level: 255

# The bar of instrument names.
leave_alone:
- {left: 0.0, top: 0.95, right: 1.0, bottom: 1.0}

# Fluorescence is shown on a grey picture, and it must stay.
clean_monochrome: false
