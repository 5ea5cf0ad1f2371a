# A gastroscope's or colonoscope's video processor.
# Processors put their text panel on different sides, so none is fixed here.
# `endostream calibrate --profile flexible-endoscope` finds it.
version: 1

# Older processors send PAL, NTSC or 1080i.
scan: auto
white_level: 255
